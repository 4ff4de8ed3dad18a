// Tile kernels through CLBlast. Each returns false, and does nothing, where that is not in use.
#pragma once

#include "devices/blas.hpp"

namespace demo::on_opencl::clblast {

#ifdef DEMO_HAS_CLBLAST
bool trsm(heddle::opencl_queue& queue, ConstTile d, Tile x);
bool syrk(heddle::opencl_queue& queue, ConstTile x, Tile c);
/// c += scale a b, or with b transposed
bool gemm(heddle::opencl_queue& queue, double scale, ConstTile a, ConstTile b, bool transposes_b,
          Tile c);
#else
inline constexpr auto trsm = [](auto&&... /*any*/) { return false; };
inline constexpr auto syrk = trsm;
inline constexpr auto gemm = trsm;
#endif

}  // namespace demo::on_opencl::clblast
