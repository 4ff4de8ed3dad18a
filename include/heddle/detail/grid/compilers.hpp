// What GCC, Clang and nvcc each need to be told about kernels and their loops.
#pragma once

#include <heddle/detail/config.hpp>

#ifdef __CUDACC__
#define HEDDLE_ANYWHERE __host__ __device__
// A kernel that nvcc builds has more to it than the same one built by another compiler.
#define HEDDLE_GRID_BUILD with_cuda
#else
#define HEDDLE_ANYWHERE
#define HEDDLE_GRID_BUILD without_cuda
#endif

/// Put it before a kernel, and before each function that one calls, for them to run on CUDA too.
#define HEDDLE_KERNEL HEDDLE_ANYWHERE inline

/// For all that lies between a loop and its kernel: a loop with a call in it is not vectorised.
#define HEDDLE_INLINE __attribute__((always_inline)) HEDDLE_ANYWHERE inline

#if !defined(__x86_64__) || defined(__CUDA_ARCH__)
#define HEDDLE_FOR_AVX2
#define HEDDLE_FOR_AVX512
#elif defined(__clang__)
#define HEDDLE_FOR_AVX2 __attribute__((target("avx2,fma")))
#define HEDDLE_FOR_AVX512 \
  __attribute__((target("avx512f,avx512dq,avx512vl,avx512bw"), min_vector_width(512)))
#else
#define HEDDLE_FOR_AVX2 __attribute__((target("avx2,fma")))
#define HEDDLE_FOR_AVX512 \
  __attribute__((target("fma,avx512f,avx512dq,avx512vl,avx512bw,prefer-vector-width=512")))
#endif

/// Before a short loop whose iterations are independent. Unrolled, it would not be vectorised.
#if defined(__CUDACC__) && !defined(__CUDA_ARCH__)
#define HEDDLE_LANES _Pragma("GCC ivdep")
#elif defined(__CUDACC__) || !defined(__OPTIMIZE__)
#define HEDDLE_LANES
#elif defined(__clang__)
#define HEDDLE_LANES _Pragma("clang loop vectorize(assume_safety) interleave(disable)")
#else
#define HEDDLE_LANES _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif
