// Cholesky with OpenBLAS, on the tiles of one column-major matrix.
#pragma once

#include <cblas.h>
#include <f77blas.h>

#include <cmath>
#include <string>
#include <vector>

#include "harness.hpp"

namespace bench {

template <class Flow>
class BlasCholesky {
 public:
  static constexpr int order = 4096;

  explicit BlasCholesky(int side) : side_(side), count_(order / side) {
    require(order % side == 0, "the tile must divide 4096");
    for (int j = 0; j < count_; ++j) {
      for (int i = 0; i < count_; ++i) {
        tiles_.push_back(flow_.track_tile(&at(i * side, j * side), side, order));
      }
    }
  }

  double run() {
    for (int j = 0; j < order; ++j) {
      for (int i = j; i < order; ++i) {
        at(i, j) = original(i, j);
      }
    }
    const double seconds = seconds_of([this] { flow_.run([this] { create_tasks(); }); });
    check_last_row();
    return seconds;
  }

 private:
  static double original(int i, int j) {
    return i == j ? order : ((31 * i) + (17 * j)) % 101 / 101.0;
  }
  double& at(int i, int j) { return values_[(static_cast<std::size_t>(j) * order) + i]; }
  const auto& tile(int i, int j) { return tiles_[(static_cast<std::size_t>(j) * count_) + i]; }

  void create_tasks() {
    const auto potrf = [n = side_](double* d) {
      char lower = 'L';
      int size = n;
      int ld = order;
      int info = 0;
      dpotrf_(&lower, &size, d, &ld, &info);
    };
    const auto trsm = [n = side_](double* x, const double* d) {
      cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, n, n, 1, d,
                  order, x, order);
    };
    const auto syrk = [n = side_](double* c, const double* x) {
      cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, n, -1, x, order, 1, c, order);
    };
    const auto gemm = [n = side_](double* c, const double* x, const double* y) {
      cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, n, n, -1, x, order, y, order, 1, c,
                  order);
    };
    for (int k = 0; k < count_; ++k) {
      flow_.task(potrf, tile(k, k));
      for (int i = k + 1; i < count_; ++i) {
        flow_.task(trsm, tile(i, k), tile(k, k));
      }
      for (int j = k + 1; j < count_; ++j) {
        flow_.task(syrk, tile(j, j), tile(j, k));
        for (int i = j + 1; i < count_; ++i) {
          flow_.task(gemm, tile(i, j), tile(i, k), tile(j, k));
        }
      }
    }
  }

  /// The last row of L L' involves every element of L.
  void check_last_row() {
    std::vector<double> row(order);
    cblas_dcopy(order, &at(order - 1, 0), order, row.data(), 1);
    cblas_dtrmv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, order, values_.data(), order,
                row.data(), 1);
    for (int j = 0; j < order; ++j) {
      require(std::abs(row[j] - original(order - 1, j)) < 1e-12 * order, "the factor");
    }
  }

  int side_;
  int count_;
  std::vector<double> values_ = std::vector<double>(std::size_t{order} * order);
  Flow flow_;
  std::vector<decltype(flow_.track_tile(nullptr, 0, 0))> tiles_;
};

template <class Flow>
void blas_cholesky(const Arguments& arguments) {
  BlasCholesky<Flow> cholesky(std::stoi(arguments.at(0)));
  const double seconds = best_of(2, [&] { return cholesky.run(); });
  report("gflops", 1e-9 * std::pow(cholesky.order, 3) / 3 / seconds);
}

}  // namespace bench
