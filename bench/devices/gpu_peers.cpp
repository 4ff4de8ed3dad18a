// NVIDIA's own ways from ordinary host memory to a result there, on the first GPU. Each tries
// several settings, and reports its best. Argument: the order of the matrices.
#include <cublasXt.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <cmath>
#include <heddle/loops.hpp>
#include <memory>
#include <utility>

#include "harness.hpp"

namespace {

using Values = std::unique_ptr<double[]>;

/// Every one of these libraries has zero for success.
void succeed(auto status, const char* call) { bench::require(static_cast<int>(status) == 0, call); }

double coupling(std::size_t i, std::size_t j) {
  return static_cast<double>(((i + 1) * (j + 1)) % 101) / 101;
}

void fill(double* a, std::size_t n) {
  heddle::parallel_for(0, n, 0, n, [=](std::size_t j, std::size_t i) {
    a[i + (j * n)] = i == j ? static_cast<double>(n) + 1 : coupling(i, j);
  });
}

Values filled(std::size_t n) {
  Values a = std::make_unique_for_overwrite<double[]>(n * n);
  fill(a.get(), n);
  return a;
}

void copy_lower_half(double* to, const double* from, std::size_t n) {
  constexpr std::size_t panel = 1024;
  for (std::size_t j = 0; j < n; j += panel) {
    const std::size_t corner = j + (j * n);
    succeed(cudaMemcpy2D(to + corner, n * sizeof(double), from + corner, n * sizeof(double),
                         (n - j) * sizeof(double), std::min(panel, n - j), cudaMemcpyDefault),
            "cudaMemcpy2D");
  }
}

/// The handle and the device's memory are ready before the clock starts.
void cholesky(const bench::Arguments& arguments) {
  const std::size_t n = std::stoul(arguments.at(0));
  const int order = static_cast<int>(n);
  const Values a = filled(n);
  cusolverDnHandle_t solver = nullptr;
  succeed(cusolverDnCreate(&solver), "cusolverDnCreate");
  const auto allocate = [](std::size_t count) {
    void* memory = nullptr;
    succeed(cudaMalloc(&memory, count * sizeof(double)), "cudaMalloc");
    return memory;
  };
  auto* const on_gpu = static_cast<double*>(allocate(n * n));
  int room = 0;
  succeed(cusolverDnDpotrf_bufferSize(solver, CUBLAS_FILL_MODE_LOWER, order, on_gpu, order, &room),
          "bufferSize");
  auto* const workspace = static_cast<double*>(allocate(static_cast<std::size_t>(room) + 1));
  auto* const bad_row = static_cast<int*>(allocate(1));

  bool pins = false;
  const auto factorise = [&] {
    if (pins) {
      succeed(cudaHostRegister(a.get(), n * n * sizeof(double), cudaHostRegisterDefault),
              "cudaHostRegister");
    }
    copy_lower_half(on_gpu, a.get(), n);
    succeed(cusolverDnDpotrf(solver, CUBLAS_FILL_MODE_LOWER, order, on_gpu, order, workspace, room,
                             bad_row),
            "potrf");
    copy_lower_half(a.get(), on_gpu, n);
  };
  bench::report("seconds", bench::best_of(4, [&] {
                  fill(a.get(), n);
                  const double seconds = bench::seconds_of(factorise);
                  if (std::exchange(pins, !pins)) {
                    cudaHostUnregister(a.get());
                  }
                  double last_row = 0;
                  for (std::size_t j = 0; j < n; ++j) {
                    last_row += a[n - 1 + (j * n)] * a[n - 1 + (j * n)];
                  }
                  bench::require(std::abs((last_row / (order + 1)) - 1) < 1e-10, "the factor");
                  return seconds;
                }));
}

void gemm(const bench::Arguments& arguments) {
  const std::size_t n = std::stoul(arguments.at(0));
  const Values a = filled(n);
  const Values b = filled(n);
  const Values c = filled(n);
  double corner_gain = 0;
  for (std::size_t k = 0; k < n; ++k) {
    corner_gain += a[n - 1 + (k * n)] * b[k];
  }
  cublasXtHandle_t handle = nullptr;
  int device = 0;
  succeed(cublasXtCreate(&handle), "cublasXtCreate");
  succeed(cublasXtDeviceSelect(handle, 1, &device), "cublasXtDeviceSelect");

  double best = std::numeric_limits<double>::infinity();
  for (const int block : {2048, 4096, 8192}) {
    for (const cublasXtPinnedMemMode_t pinning :
         {CUBLASXT_PINNING_DISABLED, CUBLASXT_PINNING_ENABLED}) {
      succeed(cublasXtSetBlockDim(handle, block), "cublasXtSetBlockDim");
      succeed(cublasXtSetPinningMemMode(handle, pinning), "cublasXtSetPinningMemMode");
      const double one = 1;
      const double expected = c[n - 1] + corner_gain;
      best = std::min(best, bench::seconds_of([&] {
                        succeed(cublasXtDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one,
                                              a.get(), n, b.get(), n, &one, c.get(), n),
                                "cublasXtDgemm");
                      }));
      bench::require(std::abs((c[n - 1] / expected) - 1) < 1e-10, "the product");
    }
  }
  bench::report("seconds", best);
}

}  // namespace

int main(int argc, char** argv) {
  return bench::dispatch({{"cholesky", cholesky}, {"gemm", gemm}}, argc, argv);
}
