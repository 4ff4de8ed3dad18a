// Sparse Cholesky factorisation in skyline form, as in finite-element codes. Each row of tiles is
// stored from its first non-zero tile to the diagonal, and the factor fills in only there.
#include <algorithm>
#include <cmath>
#include <heddle/heddle.hpp>
#include <vector>

#include "skyline/sparse_matrix.hpp"
#include "support/demo.hpp"
#include "support/openblas.hpp"
#include "support/tile_kernels.hpp"

namespace {

using demo::SparseMatrix;
using demo::Tile;
using heddle::in;
using heddle::inout;

class Skyline {
 public:
  Skyline(const SparseMatrix& matrix, long side)
      : order_(matrix.order),
        side_(std::min(side, order_)),
        rows_(static_cast<std::size_t>((order_ + side_ - 1) / side_)) {
    for (long i = 0; i < tile_rows(); ++i) {
      row(i).first = i;
    }
    for (const auto& entry : matrix.entries) {
      long& leftmost = row(entry.row / side_).first;
      leftmost = std::min(leftmost, entry.column / side_);
    }
    allocate();
    for (const auto& [i, j, value] : matrix.entries) {
      tile(i / side_, j / side_)(i % side_, j % side_) += value;
    }
  }

  [[nodiscard]] long side() const { return side_; }
  [[nodiscard]] long tile_rows() const { return std::ssize(rows_); }
  [[nodiscard]] long stored() const { return std::ssize(values_); }
  [[nodiscard]] long first(long i) { return row(i).first; }

  /// For first(i) <= j <= i.
  Tile tile(long i, long j) {
    double* start = values_.data() + row(i).offset + ((j - first(i)) * side_ * extent(i));
    return {start, extent(i), extent(j), extent(i)};
  }

 private:
  struct Row {
    long first;
    long offset;
  };

  Row& row(long i) { return rows_[static_cast<std::size_t>(i)]; }
  [[nodiscard]] long extent(long i) const { return std::min(side_, order_ - (i * side_)); }

  void allocate() {
    long total = 0;
    for (long i = 0; i < tile_rows(); ++i) {
      row(i).offset = total;
      total += extent(i) * (((i - first(i)) * side_) + extent(i));
    }
    demo::require_memory(8 * static_cast<double>(total),
                         "the matrix's skyline, in its present order of rows,");
    values_.resize(static_cast<std::size_t>(total));
  }

  long order_;
  long side_;
  std::vector<Row> rows_;
  std::vector<double> values_;
};

/// Row by row. The rows overlap in time: each can start as soon as its first columns are done.
void factorise(Skyline& a) {
  heddle::scope tasks;
  for (long i = 0; i < a.tile_rows(); ++i) {
    for (long j = a.first(i); j < i; ++j) {
      for (long k = std::max(a.first(i), a.first(j)); k < j; ++k) {
        tasks.spawn(demo::gemm, in(a.tile(i, k)), in(a.tile(j, k)), inout(a.tile(i, j)));
      }
      tasks.spawn(demo::trsm, in(a.tile(j, j)), inout(a.tile(i, j)));
      tasks.spawn(demo::syrk, in(a.tile(i, j)), inout(a.tile(i, i)));
    }
    tasks.spawn(demo::potrf, inout(a.tile(i, i)), i * a.side());
  }
  tasks.wait();
}

/// Those that factorise() does, on the zeros inside tiles too.
double flops(Skyline& a) {
  double total = 0;
  for (long i = 0; i < a.tile_rows(); ++i) {
    const auto rows = static_cast<double>(a.tile(i, i).rows);
    const auto side = static_cast<double>(a.side());
    for (long j = a.first(i); j < i; ++j) {
      const auto products = static_cast<double>(j - std::max(a.first(i), a.first(j)));
      total += rows * side * ((2 * products * side) + side + rows);
    }
    total += rows * rows * rows / 3;
  }
  return total;
}

/// L x, or L' x. The upper triangles of the diagonal tiles are zero.
std::vector<double> multiply(Skyline& l, CBLAS_TRANSPOSE transpose, const std::vector<double>& x) {
  std::vector<double> y(x.size());
  for (long i = 0; i < l.tile_rows(); ++i) {
    for (long j = l.first(i); j <= i; ++j) {
      const Tile t = l.tile(i, j);
      const auto [from, to] = transpose == CblasTrans ? std::pair(i, j) : std::pair(j, i);
      cblas_dgemv(CblasColMajor, transpose, demo::blas(t.rows), demo::blas(t.cols), 1, t.data,
                  demo::blas(t.ld), x.data() + (from * l.side()), 1, 1, y.data() + (to * l.side()),
                  1);
    }
  }
  return y;
}

/// The length of L L' x - A x, over that of |A| |x|.
double residual(const SparseMatrix& a, Skyline& l) {
  std::vector<double> x(static_cast<std::size_t>(a.order));
  std::ranges::generate(x, [step = 0.0]() mutable { return std::cos(step += 1); });
  std::vector<double> error = multiply(l, CblasNoTrans, multiply(l, CblasTrans, x));
  std::vector<double> scale(x.size());
  const auto subtract = [&](long i, long j, double value) {
    const double term = value * x[static_cast<std::size_t>(j)];
    error[static_cast<std::size_t>(i)] -= term;
    scale[static_cast<std::size_t>(i)] += std::abs(term);
  };
  for (const auto& [i, j, value] : a.entries) {
    subtract(i, j, value);
    if (i != j) {
      subtract(j, i, value);
    }
  }
  const auto n = static_cast<blasint>(a.order);
  return cblas_dnrm2(n, error.data(), 1) / cblas_dnrm2(n, scale.data(), 1);
}

double log_determinant(Skyline& l) {
  double total = 0;
  for (long i = 0; i < l.tile_rows(); ++i) {
    const Tile d = l.tile(i, i);
    for (long k = 0; k < d.rows; ++k) {
      total += 2 * std::log(d(k, k));
    }
  }
  return total;
}

demo::Result run(const SparseMatrix& matrix, int side) {
  Skyline skyline(matrix, side);
  const double seconds = demo::seconds_of([&] { factorise(skyline); });
  const double error = residual(matrix, skyline);
  return {.correct = error < 1e-12,
          .figures = {{"size", matrix.order},
                      {"tile", skyline.side()},
                      {"stored", skyline.stored()},
                      {"seconds", seconds},
                      {"gflops", flops(skyline) / seconds / 1e9},
                      {"log_determinant", log_determinant(skyline)},
                      {"residual", error}}};
}

}  // namespace

int main(int argc, char** argv) {
  demo::prepare_openblas(argv);
  std::string path;
  int diameter = 400;
  int tile = 64;
  const auto load = [&] {
    return path.empty() ? demo::disc_laplacian(diameter) : demo::read_matrix_market(path);
  };
  return demo::main(
      {.name = "skyline",
       .summary = "Sparse Cholesky factorisation in skyline form",
       .options = {demo::File{"--matrix,matrix", &path,
                              "A Matrix Market file: real, symmetric, positive definite"},
                   demo::Number{"--grid", &diameter, 1, 4000,
                                "Without a file: the width of the mesh to generate"},
                   demo::Number{"--tile", &tile, 1, 4096, "A tile's side"}},
       .run = [&] { return run(load(), tile); }},
      argc, argv);
}
