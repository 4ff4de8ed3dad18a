// As much of CUDA as the .cu files use. clang-tidy gets this, since it cannot parse CUDA 13's
// headers.
#pragma once

#include <cstdlib>

// NOLINTBEGIN(bugprone-reserved-identifier)
#define __CUDACC__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __grid_constant__
#define __host__ __attribute__((host))

struct dim3 {
  dim3(unsigned along_x, unsigned along_y = 1, unsigned along_z = 1)
      : x(along_x), y(along_y), z(along_z) {}
  unsigned x, y, z;
};
extern const __device__ dim3 blockIdx, blockDim, gridDim, threadIdx;

__device__ double sqrt(double value);
__device__ double atomicAdd(double* sum, double value);
__device__ void __trap();
int cudaMalloc(unsigned** result, unsigned long bytes);
int cudaConfigureCall(dim3 grid, dim3 block, unsigned long shared, struct CUstream_st* stream);
// NOLINTEND(bugprone-reserved-identifier)
