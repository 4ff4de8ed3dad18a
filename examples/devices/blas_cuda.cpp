// Tile kernels through cuBLAS and cuSOLVER.
#include <cuda_runtime_api.h>

#include <heddle/cuda_libraries.hpp>
#include <stdexcept>
#include <string>

#include "devices/blas.hpp"

namespace demo::on_cuda {
namespace {

using heddle::check_status;
using heddle::cublas;

constexpr double one = 1;
constexpr double minus_one = -1;

int narrow(std::ptrdiff_t extent) { return static_cast<int>(extent); }

void check_cuda(cudaError_t status) {
  if (status != cudaSuccess) {
    throw heddle::error(cudaGetErrorString(status));
  }
}

/// What cuSOLVER needs beside the matrix. Each stream has one, which its tasks use in turn.
struct Workspace {
  explicit Workspace(heddle::cuda_stream& /*stream*/) {
    check_cuda(cudaMalloc(&bad_row, sizeof(int)));
  }

  double* reserve(int count) {
    if (count > capacity) {
      check_cuda(cudaFree(std::exchange(values, nullptr)));
      capacity = 0;
      check_cuda(cudaMalloc(&values, static_cast<std::size_t>(count) * sizeof(double)));
      capacity = count;
    }
    return static_cast<double*>(values);
  }

  void* bad_row = nullptr;
  void* values = nullptr;
  int capacity = 0;
};

}  // namespace

void potrf(heddle::cuda_stream& stream, Tile d, long first_row) {
  cusolverDnHandle_t solver = heddle::cusolver(stream);
  auto& workspace = stream.local<Workspace>();
  int count = 0;
  check_status(cusolverDnDpotrf_bufferSize(solver, CUBLAS_FILL_MODE_LOWER, narrow(d.rows), d.data,
                                           narrow(d.ld), &count));
  check_status(cusolverDnDpotrf(solver, CUBLAS_FILL_MODE_LOWER, narrow(d.rows), d.data,
                                narrow(d.ld), workspace.reserve(count), count,
                                static_cast<int*>(workspace.bad_row)));
  int bad_row = 0;
  check_cuda(cudaMemcpyAsync(&bad_row, workspace.bad_row, sizeof bad_row, cudaMemcpyDeviceToHost,
                             stream.get()));
  check_cuda(cudaStreamSynchronize(stream.get()));
  if (bad_row != 0) {
    throw std::domain_error("the matrix is not positive definite: the factorisation fails at row " +
                            std::to_string(first_row + bad_row));
  }
}

void trsm(heddle::cuda_stream& stream, ConstTile d, Tile x) {
  check_status(cublasDtrsm(cublas(stream), CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T,
                           CUBLAS_DIAG_NON_UNIT, narrow(x.rows), narrow(x.cols), &one, d.data,
                           narrow(d.ld), x.data, narrow(x.ld)));
}

void syrk(heddle::cuda_stream& stream, ConstTile x, Tile c) {
  check_status(cublasDsyrk(cublas(stream), CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, narrow(c.rows),
                           narrow(x.cols), &minus_one, x.data, narrow(x.ld), &one, c.data,
                           narrow(c.ld)));
}

void gemm(heddle::cuda_stream& stream, ConstTile x, ConstTile y, Tile c) {
  check_status(cublasDgemm(cublas(stream), CUBLAS_OP_N, CUBLAS_OP_T, narrow(c.rows), narrow(c.cols),
                           narrow(x.cols), &minus_one, x.data, narrow(x.ld), y.data, narrow(y.ld),
                           &one, c.data, narrow(c.ld)));
}

void add_product(heddle::cuda_stream& stream, ConstTile a, ConstTile b, Tile c) {
  check_status(cublasDgemm(cublas(stream), CUBLAS_OP_N, CUBLAS_OP_N, narrow(c.rows), narrow(c.cols),
                           narrow(a.cols), &one, a.data, narrow(a.ld), b.data, narrow(b.ld), &one,
                           c.data, narrow(c.ld)));
}

}  // namespace demo::on_cuda
