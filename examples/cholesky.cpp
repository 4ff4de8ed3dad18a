// Cholesky factorisation, A = L L', on the tiles of one ordinary column-major matrix.
#include <algorithm>
#include <cmath>
#include <heddle/heddle.hpp>
#include <vector>

#include "support/demo.hpp"
#include "support/openblas.hpp"
#include "support/tile_kernels.hpp"

namespace {

using demo::Tile;
using heddle::in;
using heddle::inout;

/// The sequential algorithm, with `spawn` before each call. Tiles at the edges may be smaller.
void factorise(Tile a, long side) {
  const auto tile = [&](long i, long j) {
    return Tile(&a(i, j), std::min(side, a.rows - i), std::min(side, a.cols - j), a.ld);
  };
  heddle::scope tasks;
  for (long k = 0; k < a.rows; k += side) {
    // The next step cannot start without this tile, so it goes ahead of the updates.
    tasks.spawn({.label = "potrf", .priority = 1}, demo::potrf, inout(tile(k, k)), k);
    for (long i = k + side; i < a.rows; i += side) {
      tasks.spawn(demo::trsm, in(tile(k, k)), inout(tile(i, k)));
    }
    for (long j = k + side; j < a.rows; j += side) {
      tasks.spawn(demo::syrk, in(tile(j, k)), inout(tile(j, j)));
      for (long i = j + side; i < a.rows; i += side) {
        tasks.spawn(demo::gemm, in(tile(i, k)), in(tile(j, k)), inout(tile(i, j)));
      }
    }
  }
  tasks.wait();
}

/// Symmetric, and positive definite since its diagonal dominates.
void fill(Tile a) {
  heddle::parallel_for(0, a.cols, 0, a.rows, [&](long j, long i) {
    const double coupling = static_cast<double>(((i + 1) * (j + 1)) % 101) / 101;
    a(i, j) = i == j ? static_cast<double>(a.rows) + 1 : coupling;
  });
}

std::vector<double> probe_vector(int n) {
  std::vector<double> x(static_cast<std::size_t>(n));
  std::ranges::generate(x, [step = 0.0]() mutable { return std::cos(step += 1); });
  return x;
}

/// |L L' x - A x| / |A x|, which takes O(n^2) and involves every element of L.
double residual(Tile l, const std::vector<double>& ax) {
  const blasint n = demo::blas(l.rows);
  std::vector<double> y = probe_vector(n);
  cblas_dtrmv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, n, l.data, n, y.data(), 1);
  cblas_dtrmv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, l.data, n, y.data(), 1);
  cblas_daxpy(n, -1, ax.data(), 1, y.data(), 1);
  return cblas_dnrm2(n, y.data(), 1) / cblas_dnrm2(n, ax.data(), 1);
}

demo::Result run(int n, int side) {
  demo::require_memory(8.0 * n * n, "a matrix of that size");
  std::vector<double> values(static_cast<std::size_t>(n) * static_cast<std::size_t>(n));
  const Tile a(values.data(), n, n, n);
  fill(a);
  const std::vector<double> x = probe_vector(n);
  std::vector<double> ax(x.size());
  cblas_dsymv(CblasColMajor, CblasLower, n, 1, a.data, n, x.data(), 1, 0, ax.data(), 1);

  const double seconds = demo::seconds_of([&] { factorise(a, side); });

  const double error = residual(a, ax);
  return {.correct = error < 1e-12,
          .figures = {{"size", n},
                      {"tile", side},
                      {"blas_kernels", openblas_get_corename()},
                      {"seconds", seconds},
                      {"gflops", std::pow(n, 3) / 3 / seconds / 1e9},
                      {"residual", error}}};
}

}  // namespace

int main(int argc, char** argv) {
  demo::prepare_openblas(argv);
  int size = 4096;
  int tile = 256;
  return demo::main({.name = "cholesky",
                     .summary = "Dense Cholesky factorisation with OpenBLAS",
                     .options = {demo::Number{"--size", &size, 1, 1'000'000, "The matrix's order"},
                                 demo::Number{"--tile", &tile, 1, 1'000'000, "A tile's side"}},
                     .run = [&] { return run(size, tile); }},
                    argc, argv);
}
