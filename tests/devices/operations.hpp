// The one kernel from which every test's tasks are made, as C++ for the CPU and for CUDA.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define TEST_ANYWHERE __host__ __device__
#else
#define TEST_ANYWHERE
#endif

struct CUstream_st;

namespace test {

/// What is done to each cell of a block, in order. A task's operations share one cell of state.
enum class Operation : std::uint32_t {
  start,  // state = value, once
  fill,   // cell = value
  tally,  // state += cell
  bump,   // cell += state
  // Those of the random programs.
  read,
  update,
  overwrite,
  add,
  flip,
};

struct Extents {
  long nx = 1;
  long ny = 1;
  long nz = 1;
  long y_stride = 0;
  long z_stride = 0;
};

struct Work {
  Operation operation = Operation::start;
  std::uint32_t value = 0;
  std::uint32_t* cells = nullptr;
  Extents extents;
  std::uint32_t* state = nullptr;
};

TEST_ANYWHERE inline std::uint32_t stir(std::uint32_t state, std::uint32_t value) {
  const std::uint32_t product = (state ^ value) * 0x9e3779b1U;
  return product ^ (product >> 15U);
}

TEST_ANYWHERE inline void apply_to_cell(const Work& work, std::uint32_t& cell) {
  std::uint32_t& state = *work.state;
  switch (work.operation) {
    case Operation::start:
      break;
    case Operation::fill:
      cell = work.value;
      break;
    case Operation::tally:
      state += cell;
      break;
    case Operation::bump:
      cell += state;
      break;
    case Operation::read:
      state = stir(state, cell);
      break;
    case Operation::update:
      cell = state = stir(state, cell);
      break;
    case Operation::overwrite:
      cell = state = stir(state, 1);
      break;
    case Operation::add:
      cell += state = stir(state, 1);
      break;
    case Operation::flip:
      cell ^= state = stir(state, 1);
      break;
  }
}

TEST_ANYWHERE inline void perform(const Work& work) {
  if (work.operation == Operation::start) {
    *work.state = work.value;
    return;
  }
  const Extents& block = work.extents;
  for (long z = 0; z < block.nz; ++z) {
    for (long y = 0; y < block.ny; ++y) {
      for (long x = 0; x < block.nx; ++x) {
        apply_to_cell(work, work.cells[x + (y * block.y_stride) + (z * block.z_stride)]);
      }
    }
  }
}

inline constexpr const char* operations_in_opencl = R"(
uint stir(uint state, uint value) {
  const uint product = (state ^ value) * 0x9e3779b1U;
  return product ^ (product >> 15);
}

kernel void perform(uint operation, uint value, global uint* cells, long offset, long nx, long ny,
                    long nz, long y_stride, long z_stride, global uint* kept_state) {
  uint state = operation == 0 ? value : *kept_state;
  for (long n = 0; operation != 0 && n < nx * ny * nz; ++n) {
    global uint* cell = cells + offset + n % nx + n / nx % ny * y_stride + n / nx / ny * z_stride;
    switch (operation) {
      case 1: *cell = value; break;
      case 2: state += *cell; break;
      case 3: *cell += state; break;
      case 4: state = stir(state, *cell); break;
      case 5: *cell = state = stir(state, *cell); break;
      case 6: *cell = state = stir(state, 1); break;
      case 7: *cell += state = stir(state, 1); break;
      case 8: *cell ^= state = stir(state, 1); break;
    }
  }
  *kept_state = state;
})";

// From real_cuda.cu, or fake_cuda.cpp, or no_cuda.cpp.
void launch_on_cuda(CUstream_st* stream, const Work& work);
std::uint32_t* allocate_cuda_state();

}  // namespace test
