// The calls of OmpSs's own runtime that programs make. `heddle cc --ompss` includes it by itself.
#if !defined(HEDDLE_NANOS_H) && !defined(__ASSEMBLER__)
#define HEDDLE_NANOS_H

#include <heddle/detail/ompss.h>

#define omp_get_thread_num heddle_ompss_thread
#define omp_get_num_threads heddle_ompss_threads
#define omp_get_max_threads heddle_ompss_most_threads

// Kernels are declared in host code too.
#define __kernel
#define __global
#define __constant
#if !defined(__CUDACC__) && !defined(__global__)
#define __global__
#endif

#ifdef __cplusplus
extern "C" {
#endif

/// A cudaStream_t.
static __inline__ struct CUstream_st* nanos_get_kernel_execution_stream(void) {
  return heddle_ompss_stream();
}

struct cublasContext;

// Under names of their own, which cannot clash with cuBLAS's header.
int heddle_cublas_create(struct cublasContext** handle) __asm__("cublasCreate_v2");
int heddle_cublas_set_stream(struct cublasContext* handle,
                             struct CUstream_st* stream) __asm__("cublasSetStream_v2");

/// A cublasHandle_t on the task's stream, or null if cuBLAS cannot start. The program links cuBLAS.
static __inline__ struct cublasContext* nanos_get_cublas_handle(void) {
  static __thread struct cublasContext* handle;  // One thread serves each device.
  if (handle != 0 || heddle_cublas_create(&handle) == 0) {
    heddle_cublas_set_stream(handle, heddle_ompss_stream());
  }
  return handle;
}

#ifdef __cplusplus
}
#endif

#endif
