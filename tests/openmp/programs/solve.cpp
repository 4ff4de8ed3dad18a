// Prints part of an LU factorisation by OpenBLAS, which must be its OpenMP build.
#include <cblas.h>

#include <cmath>
#include <cstdio>
#include <vector>

extern "C" void dgetrf_(const int* rows, const int* columns, double* matrix, const int* stride,
                        int* pivots, int* fault);

int main() {
  constexpr int size = 1000;
  std::vector<double> matrix(std::size_t{size} * size);
  std::vector<int> pivots(size);
  int fault = 0;
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    matrix[i] = std::sin(static_cast<double>(i * i));
  }
  for (int round = 0; round < 10; ++round) {
    dgetrf_(&size, &size, matrix.data(), &size, pivots.data(), &fault);
  }
  for (std::size_t i = 0; i < matrix.size(); i += 997) {
    std::printf("%a\n", matrix[i]);
  }
  return openblas_get_parallel() == OPENBLAS_OPENMP ? fault : 1;
}
