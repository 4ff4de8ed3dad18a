// The same loops for CUDA, with a thread for each point or item. Only nvcc includes it.
#pragma once

#include <algorithm>
#include <heddle/detail/grid/item_loops.hpp>
#include <heddle/detail/grid/row_loops.hpp>

namespace heddle::grid::detail {

inline constexpr int cuda_threads = 128;
inline constexpr int cuda_most_blocks = 65535;  // Along y or z.

/// What a block points to, by value.
template <class Operand, std::size_t Operands, std::size_t ScalarBytes, class Frame>
struct cuda_arguments {
  cuda_arguments(const Operand* its_operands, const std::byte* its_scalars, const Frame& its_frame)
      : shared(its_frame) {
    std::copy_n(its_operands, Operands, operands);
    std::copy_n(its_scalars, ScalarBytes, scalars);
  }

  Operand operands[Operands];
  Frame shared;
  std::byte scalars[ScalarBytes + 1];
};

template <class Loops, class Arguments>
__global__ void run_rows(const __grid_constant__ Arguments given, int begin, int end, int first_row,
                         int past_row) {
  const int i = begin + static_cast<int>((blockIdx.x * cuda_threads) + threadIdx.x);
  const block_of<even_rows> point{given.operands, given.scalars, &given.shared, i, i + 1};
  const int levels = Loops::has_levels ? given.shared.levels : 1;
  for (int j = first_row + static_cast<int>(blockIdx.y); i < end && j < past_row; j += gridDim.y) {
    for (int k = static_cast<int>(blockIdx.z); k < levels; k += gridDim.z) {
      Loops::template in_row<false>(point, j, k);
    }
  }
}

template <class Loops>
void launch_rows(CUstream_st* stream, const block_of<even_rows>& points, int first_row,
                 int past_row) {
  constexpr slot total = Loops::list::all.total;
  const cuda_arguments<even_rows, total.rows, total.scalar, frame> given(
      points.operands, points.scalars, *points.tile);
  const dim3 blocks((points.end - points.begin + cuda_threads - 1) / cuda_threads,
                    std::min(past_row - first_row, cuda_most_blocks),
                    std::min(Loops::has_levels ? points.tile->levels : 1, cuda_most_blocks));
  run_rows<Loops>
      <<<blocks, cuda_threads, 0, stream>>>(given, points.begin, points.end, first_row, past_row);
}

template <class Loops, class Arguments>
__global__ void run_items(const __grid_constant__ Arguments given, const std::int32_t* items,
                          int count) {
  const int at = static_cast<int>((blockIdx.x * cuda_threads) + threadIdx.x);
  if (at < count) {
    Loops::at_item({given.operands, given.scalars, &given.shared}, items[at]);
  }
}

template <class Loops>
void launch_items(CUstream_st* stream, const mesh_block& on, const std::int32_t* items, int count) {
  constexpr slot total = Loops::list::all.total;
  const cuda_arguments<mapped, total.operand, total.scalar, mesh_frame> given(on.operands,
                                                                              on.scalars, *on.mesh);
  const int blocks = (count + cuda_threads - 1) / cuda_threads;
  run_items<Loops><<<blocks, cuda_threads, 0, stream>>>(given, items, count);
}

}  // namespace heddle::grid::detail
