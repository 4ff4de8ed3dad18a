// A matrix product, C += A B, on the tiles of ordinary column-major matrices.
#include <algorithm>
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

const heddle::task add_product{"gemm", heddle::cpu(demo::add_product),
                               heddle::opencl(demo::on_opencl::add_product),
                               DEMO_CUDA(demo::on_cuda::add_product)};

/// C goes in square blocks of tiles. Each tile of A and B then serves several tasks in a row, which
/// matters when the matrices do not fit on a device.
void multiply(Tile a, Tile b, Tile c, long side) {
  const long block = 4 * side;
  heddle::scope tasks;
  const auto spawn_block = [&](long top, long left, long k) {
    for (long j = left; j < std::min(left + block, c.cols); j += side) {
      for (long i = top; i < std::min(top + block, c.rows); i += side) {
        tasks.spawn(add_product, in(demo::tile_of(a, i, k, side)), in(demo::tile_of(b, k, j, side)),
                    inout(demo::tile_of(c, i, j, side)));
      }
    }
  };
  for (long left = 0; left < c.cols; left += block) {
    for (long top = 0; top < c.rows; top += block) {
      for (long k = 0; k < a.cols; k += side) {
        spawn_block(top, left, k);
      }
    }
  }
  tasks.wait();
}

/// y += m x
void add_times(Tile m, const std::vector<double>& x, std::vector<double>& y) {
  const blasint n = demo::blas(m.rows);
  cblas_dgemv(CblasColMajor, CblasNoTrans, n, n, 1, m.data, n, x.data(), 1, 1, y.data(), 1);
}

demo::Result run(int n, int side) {
  demo::require_memory(24.0 * n * n, "three matrices of that size");
  const demo::Matrix a(n, [](long i, long j) { return demo::noise(i, j + 1); });
  const demo::Matrix b(n, [](long i, long j) { return demo::noise(i + 2, j) - 0.5; });
  const demo::Matrix c(n, demo::noise);
  const std::vector<double> x = demo::probe_vector(n);
  std::vector<double> bx(x.size());
  std::vector<double> expected(x.size());
  add_times(b.all, x, bx);
  add_times(a.all, bx, expected);
  add_times(c.all, x, expected);

  const double seconds = demo::seconds_of([&] { multiply(a.all, b.all, c.all, side); });

  std::vector<double> actual(x.size());
  add_times(c.all, x, actual);
  const double residual = demo::relative_distance(actual, expected);
  return {.correct = residual < 1e-11,
          .figures = {{"size", n},
                      {"tile", side},
                      {"seconds", seconds},
                      {"gflops", 2 * std::pow(n, 3) / seconds / 1e9},
                      {"residual", residual}}};
}

}  // namespace

int main(int argc, char** argv) {
  demo::prepare_openblas(argv);
  int size = 2048;
  int tile = 256;
  int runs = 1;
  return demo::main(
      {.name = "gemm",
       .summary = "A dense matrix product",
       .options = {demo::Number{"--size", &size, 1, 1'000'000, "The matrices' order"},
                   demo::Number{"--tile", &tile, 1, 1'000'000, "A tile's side"},
                   demo::Number{"--runs", &runs, 1, 100, "Report the fastest of so many"},
                   demo::Flag{"--clblast", &demo::on_opencl::insists_on_clblast,
                              "Use CLBlast on CPU devices too"}},
       .run = [&] { return demo::fastest_of(runs, [&] { return run(size, tile); }); },
       .uses_devices = true,
       .uses_cluster = true},
      argc, argv);
}
