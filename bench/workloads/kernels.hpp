// The work inside the tasks. It is compiled once, so that every runtime calls the same code.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bench {

/// A chain of dependent operations, which no compiler can shorten.
std::uint64_t churn(std::uint64_t value, long rounds);

/// One iteration of the uneven loop. Half of the loop's work is in about a hundred iterations, all
/// in its first sixteenth. It adds to `out[i]`, so that an iteration run twice is caught.
void uneven_iteration(std::uint64_t* out, std::size_t i, std::size_t count);

// Kernels on dense row-major tiles of side `n`.

/// d = its upper Cholesky factor
void factor_upper(int n, double* d);
/// x = inverse(d') x
void solve_transposed(int n, double* x, const double* d);
/// The upper triangle of c -= x'x
void subtract_square(int n, double* c, const double* x);
/// c -= x'y
void subtract_transposed_product(int n, double* c, const double* x, const double* y);

/// d = its factors L, with a unit diagonal, and U
void factor_lu(int n, double* d);
/// y = inverse(L) y
void solve_lower(int n, double* y, const double* d);
/// x = x inverse(U)
void solve_upper(int n, double* x, const double* d);
/// c -= x y
void subtract_product(int n, double* c, const double* x, const double* y);

}  // namespace bench
