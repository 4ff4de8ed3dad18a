// Cholesky factorisation, A = L L', on the tiles of one ordinary column-major matrix.
#include <algorithm>
#include <cmath>
#include <heddle/heddle.hpp>
#include <vector>

#include "devices/blas.hpp"
#include "support/demo.hpp"
#include "support/matrices.hpp"
#include "support/openblas.hpp"

namespace {

using demo::Tile;
using heddle::in;
using heddle::inout;
namespace on_opencl = demo::on_opencl;

/// The sequential algorithm, with `spawn` before each call. The steps may be functions or named
/// tasks. What the next panel needs goes ahead of the other updates.
void factorise(Tile a, long side, long first_row, const auto& potrf, const auto& trsm,
               const auto& syrk, const auto& gemm) {
  const auto tile = [&](long i, long j) { return demo::tile_of(a, i, j, side); };
  heddle::scope tasks;
  for (long k = 0; k < a.rows; k += side) {
    tasks.spawn({.priority = 2}, potrf, inout(tile(k, k)), first_row + k);
    for (long i = k + side; i < a.rows; i += side) {
      tasks.spawn({.priority = 1}, trsm, in(tile(k, k)), inout(tile(i, k)));
    }
    for (long j = k + side; j < a.rows; j += side) {
      const heddle::options urgency{.priority = j == k + side ? 1 : 0};
      tasks.spawn(urgency, syrk, in(tile(j, k)), inout(tile(j, j)));
      for (long i = j + side; i < a.rows; i += side) {
        tasks.spawn(urgency, gemm, in(tile(i, k)), in(tile(j, k)), inout(tile(i, j)));
      }
    }
  }
  tasks.wait();
}

/// Everything waits for a panel, so a large one is itself factorised by tiles, on several cores.
void potrf_recursively(Tile d, long first_row) {
  constexpr long smallest_side = 128;
  if (d.rows <= 2 * smallest_side) {
    demo::potrf(d, first_row);
  } else {
    factorise(d, std::max(d.rows / 4, smallest_side), first_row, potrf_recursively, demo::trsm,
              demo::syrk, demo::gemm);
  }
}

const heddle::task potrf{"potrf", heddle::cpu(potrf_recursively), heddle::opencl(on_opencl::potrf),
                         DEMO_CUDA(demo::on_cuda::potrf)};
const heddle::task trsm{"trsm", heddle::cpu(demo::trsm), heddle::opencl(on_opencl::trsm),
                        DEMO_CUDA(demo::on_cuda::trsm)};
const heddle::task syrk{"syrk", heddle::cpu(demo::syrk), heddle::opencl(on_opencl::syrk),
                        DEMO_CUDA(demo::on_cuda::syrk)};
const heddle::task gemm{"gemm", heddle::cpu(demo::gemm), heddle::opencl(on_opencl::gemm),
                        DEMO_CUDA(demo::on_cuda::gemm)};

/// |L L' x - A x| / |A x|
double residual(Tile l, const std::vector<double>& ax) {
  const blasint n = demo::blas(l.rows);
  std::vector<double> y = demo::probe_vector(n);
  cblas_dtrmv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, n, l.data, n, y.data(), 1);
  cblas_dtrmv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, l.data, n, y.data(), 1);
  return demo::relative_distance(y, ax);
}

demo::Result run(int n, int side) {
  demo::require_memory(8.0 * n * n, "a matrix of that size");
  // Positive definite, since its diagonal dominates.
  const demo::Matrix matrix(n, [n](long i, long j) { return i == j ? n + 1 : demo::noise(i, j); });
  const Tile a = matrix.all;
  const std::vector<double> x = demo::probe_vector(n);
  std::vector<double> ax(x.size());
  cblas_dsymv(CblasColMajor, CblasLower, n, 1, a.data, n, x.data(), 1, 0, ax.data(), 1);

  const double seconds = demo::seconds_of([&] { factorise(a, side, 0, potrf, trsm, syrk, gemm); });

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
  int runs = 1;
  return demo::main(
      {.name = "cholesky",
       .summary = "Dense Cholesky factorisation",
       .options = {demo::Number{"--size", &size, 1, 1'000'000, "The matrix's order"},
                   demo::Number{"--tile", &tile, 1, 1'000'000, "A tile's side"},
                   demo::Number{"--runs", &runs, 1, 100, "Report the fastest of so many"},
                   demo::Flag{"--clblast", &on_opencl::insists_on_clblast,
                              "Use CLBlast on CPU devices too"}},
       .run = [&] { return demo::fastest_of(runs, [&] { return run(size, tile); }); },
       .uses_devices = true,
       .uses_cluster = true},
      argc, argv);
}
