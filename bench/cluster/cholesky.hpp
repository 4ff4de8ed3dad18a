// The matrix that every library factorises. It starts and ends on rank 0.
#pragma once

#include <cmath>

#include "harness.hpp"
#include "support/matrices.hpp"

namespace bench {

class CholeskyProblem {
 public:
  static constexpr int order = 4096;

  /// Only one that is held has memory.
  explicit CholeskyProblem(bool is_held) : values_(is_held ? std::size_t{order} * order : 0) {}

  [[nodiscard]] demo::Tile matrix() { return {values_.data(), order, order, order}; }

  /// `factorise` returns the seconds that it measured.
  void measure(const auto& factorise) {
    const double seconds = best_of(3, [&] {
      fill();
      const double taken = factorise();
      check_last_row();
      return taken;
    });
    if (!values_.empty()) {
      report("gflops", 1e-9 * std::pow(order, 3) / 3 / seconds);
    }
  }

 private:
  static double original(long i, long j) { return i == j ? order : demo::noise(i, j); }

  void fill() {
    for (long j = 0; j < order && !values_.empty(); ++j) {
      for (long i = 0; i < order; ++i) {
        matrix()(i, j) = original(i, j);
      }
    }
  }

  /// The last row of L L' involves every element of L.
  void check_last_row() {
    if (values_.empty()) {
      return;
    }
    std::vector<double> row(order);
    cblas_dcopy(order, &matrix()(order - 1, 0), order, row.data(), 1);
    cblas_dtrmv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, order, values_.data(), order,
                row.data(), 1);
    for (int j = 0; j < order; ++j) {
      require(std::abs(row[j] - original(order - 1, j)) < 1e-12 * order, "the factor");
    }
  }

  std::vector<double> values_;
};

}  // namespace bench
