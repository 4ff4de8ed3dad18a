// Kernels on tiles for devices, with the meanings of those in support/tile_kernels.hpp.
#pragma once

#include <heddle/device_queues.hpp>
#include <heddle/views.hpp>

namespace demo::on_cuda {

using Tile = heddle::tile<double>;
using ConstTile = heddle::tile<const double>;

void potrf(heddle::cuda_stream& stream, Tile d, long first_row);
void trsm(heddle::cuda_stream& stream, ConstTile d, Tile x);
void syrk(heddle::cuda_stream& stream, ConstTile x, Tile c);
void gemm(heddle::cuda_stream& stream, ConstTile x, ConstTile y, Tile c);
void add_product(heddle::cuda_stream& stream, ConstTile a, ConstTile b, Tile c);

}  // namespace demo::on_cuda

namespace demo::on_opencl {

using Tile = heddle::opencl_tile<double>;
using ConstTile = heddle::opencl_tile<const double>;

/// GPUs use CLBlast, if it is installed. For a CPU device it takes over a minute to build its
/// kernels, so those use the demos' own unless this is set.
inline bool insists_on_clblast = false;

/// A matrix that is not positive definite gives NaNs.
void potrf(heddle::opencl_queue& queue, Tile d, long first_row);
void trsm(heddle::opencl_queue& queue, ConstTile d, Tile x);
void syrk(heddle::opencl_queue& queue, ConstTile x, Tile c);
void gemm(heddle::opencl_queue& queue, ConstTile x, ConstTile y, Tile c);
void add_product(heddle::opencl_queue& queue, ConstTile a, ConstTile b, Tile c);

}  // namespace demo::on_opencl
