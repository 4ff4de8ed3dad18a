// Gauss's rule on the unit interval.
#pragma once

#include <heddle/detail/grid/compilers.hpp>

namespace heddle::grid::detail {

HEDDLE_ANYWHERE constexpr double legendre(int degree, double x) {
  double before = 0;
  double value = 1;
  for (int n = 1; n <= degree; ++n) {
    const double next = ((((2 * n) - 1) * x * value) - ((n - 1) * before)) / n;
    before = value;
    value = next;
  }
  return value;
}

/// By bisection, since cosines are not constant expressions. No two roots are within a stride.
HEDDLE_ANYWHERE constexpr double root_below(int degree, double limit) {
  const double stride = 0.25 / (degree * degree);
  double high = limit - stride;
  const bool is_positive = legendre(degree, high) > 0;
  double low = high;
  while ((legendre(degree, low) > 0) == is_positive) {
    low -= stride;
  }
  for (int halving = 0; halving < 64; ++halving) {
    const double middle = (low + high) / 2;
    ((legendre(degree, middle) > 0) == is_positive ? high : low) = middle;
  }
  return high;
}

HEDDLE_ANYWHERE constexpr void find_gauss_points(int count, double* nodes, double* weights) {
  for (int at = 0; at < count; ++at) {
    const double root = root_below(count, at == 0 ? 1 : 1 - (2 * nodes[at - 1]));
    const double scaled = (1 - (root * root)) / (count * legendre(count - 1, root));
    nodes[at] = (1 - root) / 2;
    weights[at] = scaled * scaled / (1 - (root * root));
  }
}

}  // namespace heddle::grid::detail
