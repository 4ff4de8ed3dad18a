// Each stream's cuBLAS and cuSOLVER handles. Link with the libraries that you use.
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <heddle/device_queues.hpp>
#include <heddle/error.hpp>
#include <string>

namespace heddle {

/// Throws for a failure. In an implementation, `wait` then gets it with the task and device named.
inline void check_status(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw error(std::string("cuBLAS reports: ") + cublasGetStatusString(status));
  }
}

inline void check_status(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS) {
    throw error("cuSOLVER reports status " + std::to_string(static_cast<int>(status)));
  }
}

namespace detail {

struct cublas_handle {
  explicit cublas_handle(cuda_stream& stream) {
    check_status(cublasCreate(&handle));
    check_status(cublasSetStream(handle, stream.get()));
  }
  cublasHandle_t handle = nullptr;
};

struct cusolver_handle {
  explicit cusolver_handle(cuda_stream& stream) {
    check_status(cusolverDnCreate(&handle));
    check_status(cusolverDnSetStream(handle, stream.get()));
  }
  cusolverDnHandle_t handle = nullptr;
};

}  // namespace detail

[[nodiscard]] inline cublasHandle_t cublas(cuda_stream& stream) {
  return stream.local<detail::cublas_handle>().handle;
}

[[nodiscard]] inline cusolverDnHandle_t cusolver(cuda_stream& stream) {
  return stream.local<detail::cusolver_handle>().handle;
}

}  // namespace heddle
