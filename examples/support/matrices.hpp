// What the dense demos share: their matrices, and a cheap check of a result.
#pragma once

#include <algorithm>
#include <cmath>
#include <heddle/loops.hpp>
#include <memory>
#include <vector>

#include "support/tile_kernels.hpp"

namespace demo {

/// Square and column-major, in ordinary memory.
class Matrix {
  std::unique_ptr<double[]> values_;

 public:
  Matrix(long n, auto element)
      : values_(std::make_unique_for_overwrite<double[]>(static_cast<std::size_t>(n * n))),
        all(values_.get(), n, n, n) {
    heddle::parallel_for(0, n, 0, n, [&](long j, long i) { all(i, j) = element(i, j); });
  }

  const Tile all;
};

/// Symmetric, and from 0 to 1.
inline double noise(long i, long j) { return static_cast<double>(((i + 1) * (j + 1)) % 101) / 101; }

/// Those at the edges may be smaller.
inline Tile tile_of(Tile a, long i, long j, long side) {
  return {&a(i, j), std::min(side, a.rows - i), std::min(side, a.cols - j), a.ld};
}

/// A matrix times this involves every element, and takes only O(n^2).
inline std::vector<double> probe_vector(int n) {
  std::vector<double> x(static_cast<std::size_t>(n));
  std::ranges::generate(x, [step = 0.0]() mutable { return std::cos(step += 1); });
  return x;
}

inline double relative_distance(std::vector<double> actual, const std::vector<double>& expected) {
  const blasint n = blas(std::ssize(actual));
  cblas_daxpy(n, -1, expected.data(), 1, actual.data(), 1);
  return cblas_dnrm2(n, actual.data(), 1) / cblas_dnrm2(n, expected.data(), 1);
}

}  // namespace demo
