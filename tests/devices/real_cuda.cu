// The tests' kernel on a real GPU, and ways to make one fail.
#include "devices/operations.hpp"

namespace test {
namespace {

/// Work that keeps no state has a thread for each cell, since some blocks are large.
__global__ void perform_in_parallel(Work work) {
  const Extents block = work.extents;
  for (long n = threadIdx.x; n < block.nx * block.ny * block.nz; n += blockDim.x) {
    const long line = n / block.nx;
    apply_to_cell(work, work.cells[(n % block.nx) + (line % block.ny * block.y_stride) +
                                   (line / block.ny * block.z_stride)]);
  }
}

__global__ void perform_in_order(Work work) { perform(work); }

__global__ void trap() { __trap(); }

}  // namespace

void launch_on_cuda(CUstream_st* stream, const Work& work) {
  if (work.operation == Operation::fill || work.operation == Operation::bump) {
    perform_in_parallel<<<1, 256, 0, stream>>>(work);
  } else {
    perform_in_order<<<1, 1, 0, stream>>>(work);
  }
}

std::uint32_t* allocate_cuda_state() {
  std::uint32_t* state = nullptr;
  cudaMalloc(&state, sizeof *state);
  return state;
}

void launch_trap(CUstream_st* stream, unsigned threads) { trap<<<1, threads, 0, stream>>>(); }

}  // namespace test
