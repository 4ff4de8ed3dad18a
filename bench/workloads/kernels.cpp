#include "kernels.hpp"

#include <cmath>

namespace bench {
namespace {

/// row[from, n) -= scale * other[from, n)
inline void subtract_scaled(int n, int from, double* __restrict row, double scale,
                            const double* __restrict other) {
  for (int j = from; j < n; ++j) {
    row[j] -= scale * other[j];
  }
}

inline void divide(int n, int from, double* row, double divisor) {
  for (int j = from; j < n; ++j) {
    row[j] /= divisor;
  }
}

template <class T>
T* row_of(int n, T* tile, int i) {
  return tile + (static_cast<std::ptrdiff_t>(i) * n);
}

}  // namespace

std::uint64_t churn(std::uint64_t value, long rounds) {
  for (; rounds > 0; --rounds) {
    value = (value ^ (value >> 29U)) * 0x9e3779b97f4a7c15U;
  }
  return value;
}

void uneven_iteration(std::uint64_t* out, std::size_t i, std::size_t count) {
  const bool heavy = i < count / 16 && i % 64 == 0;
  out[i] += churn(i + 1, heavy ? 10000 : 1 + static_cast<long>(i % 16));
}

void factor_upper(int n, double* d) {
  for (int k = 0; k < n; ++k) {
    double* pivots = row_of(n, d, k);
    divide(n, k, pivots, std::sqrt(pivots[k]));
    for (int i = k + 1; i < n; ++i) {
      subtract_scaled(n, i, row_of(n, d, i), pivots[i], pivots);
    }
  }
}

void solve_transposed(int n, double* x, const double* d) {
  for (int k = 0; k < n; ++k) {
    divide(n, 0, row_of(n, x, k), row_of(n, d, k)[k]);
    for (int i = k + 1; i < n; ++i) {
      subtract_scaled(n, 0, row_of(n, x, i), row_of(n, d, k)[i], row_of(n, x, k));
    }
  }
}

void subtract_square(int n, double* c, const double* x) {
  for (int k = 0; k < n; ++k) {
    for (int i = 0; i < n; ++i) {
      subtract_scaled(n, i, row_of(n, c, i), row_of(n, x, k)[i], row_of(n, x, k));
    }
  }
}

void subtract_transposed_product(int n, double* c, const double* x, const double* y) {
  for (int k = 0; k < n; ++k) {
    for (int i = 0; i < n; ++i) {
      subtract_scaled(n, 0, row_of(n, c, i), row_of(n, x, k)[i], row_of(n, y, k));
    }
  }
}

void factor_lu(int n, double* d) {
  for (int k = 0; k < n; ++k) {
    for (int i = k + 1; i < n; ++i) {
      double* row = row_of(n, d, i);
      row[k] /= row_of(n, d, k)[k];
      subtract_scaled(n, k + 1, row, row[k], row_of(n, d, k));
    }
  }
}

void solve_lower(int n, double* y, const double* d) {
  for (int k = 0; k < n; ++k) {
    for (int i = k + 1; i < n; ++i) {
      subtract_scaled(n, 0, row_of(n, y, i), row_of(n, d, i)[k], row_of(n, y, k));
    }
  }
}

void solve_upper(int n, double* x, const double* d) {
  for (int k = 0; k < n; ++k) {
    for (int i = 0; i < n; ++i) {
      double* row = row_of(n, x, i);
      row[k] /= row_of(n, d, k)[k];
      subtract_scaled(n, k + 1, row, row[k], row_of(n, d, k));
    }
  }
}

void subtract_product(int n, double* c, const double* x, const double* y) {
  for (int k = 0; k < n; ++k) {
    for (int i = 0; i < n; ++i) {
      subtract_scaled(n, 0, row_of(n, c, i), row_of(n, x, i)[k], row_of(n, y, k));
    }
  }
}

}  // namespace bench
