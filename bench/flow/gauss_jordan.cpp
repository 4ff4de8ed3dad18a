// What examples/flow/invert.query does, with the same calls of BLAS, as tasks of one process.
#include <cmath>
#include <heddle/heddle.hpp>
#include <memory>
#include <span>
#include <vector>

#include "harness.hpp"
#include "support/openblas.hpp"

extern "C" void dgesv_(const int* n, const int* columns, double* a, const int* a_stride,
                       int* pivots, double* b, const int* b_stride, int* fault);

namespace {

using heddle::in;
using heddle::inout;
using heddle::out;
using Block = std::span<double>;
using ConstBlock = std::span<const double>;

class Matrix {
 public:
  Matrix(int blocks, int side)
      : blocks_(blocks),
        size_(std::size_t(side) * side),
        data_(new double[size_ * blocks * blocks]) {}

  Block operator()(int i, int j) const { return {&data_[size_ * ((i * blocks_) + j)], size_}; }

 private:
  int blocks_;
  std::size_t size_;
  std::unique_ptr<double[]> data_;
};

void fill(Block a, int side, int row, int column, int blocks) {
  for (int i = 0; i < side; ++i) {
    for (int j = 0; j < side; ++j) {
      const unsigned y = (row * side) + i;
      const unsigned x = (column * side) + j;
      const unsigned noise = ((y * 2654435761U) + 1) * ((x * 2246822519U) + 1);
      a[(i * side) + j] = ((noise >> 8) / 16777216.0) - 0.5 + (x == y ? blocks * side : 0);
    }
  }
}

void invert(Block a, Block b, int side) {
  std::vector<int> pivots(side);
  int fault = 0;
  std::ranges::fill(b, 0);
  for (int i = 0; i < side; ++i) {
    b[(i * side) + i] = 1;
  }
  dgesv_(&side, &side, a.data(), &side, pivots.data(), b.data(), &side, &fault);
}

void product(ConstBlock a, ConstBlock b, Block c, int side, double factor, double kept) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, side, side, side, factor, a.data(), side,
              b.data(), side, kept, c.data(), side);
}

void multiply_left(ConstBlock a, Block b, int side) {
  product(a, std::vector(b.begin(), b.end()), b, side, 1, 0);
}

void spawn_fill(heddle::scope& tasks, const Matrix& a, int blocks, int side) {
  for (int at = 0; at < blocks * blocks; ++at) {
    tasks.spawn(fill, out(a(at / blocks, at % blocks)), side, at / blocks, at % blocks, blocks);
  }
}

/// The next pivot's column goes first.
void spawn_step(heddle::scope& tasks, const Matrix& a, const Matrix& b, int blocks, int side,
                int k) {
  tasks.spawn({.priority = 2}, invert, inout(a(k, k)), out(b(k, k)), side);
  for (int j = 0; j < blocks; ++j) {
    const Matrix& updated = j > k ? a : b;
    const heddle::options urgency{.priority = j == k + 1 ? 1 : 0};
    if (j != k) {
      tasks.spawn(urgency, multiply_left, in(b(k, k)), inout(updated(k, j)), side);
    }
    for (int i = 0; i < blocks; ++i) {
      if (i != k) {
        tasks.spawn(urgency, product, in(a(i, k)), in(updated(k, j)), inout(updated(i, j)), side,
                    -1.0, j == k ? 0.0 : 1.0);
      }
    }
  }
}

std::vector<double> times(const Matrix& a, const std::vector<double>& x, int blocks, int side) {
  std::vector<double> y(x.size());
  heddle::parallel_for(0, blocks, [&](int i) {
    for (int j = 0; j < blocks; ++j) {
      cblas_dgemv(CblasRowMajor, CblasNoTrans, side, side, 1, a(i, j).data(), side,
                  &x[std::size_t(j) * side], 1, 1, &y[std::size_t(i) * side], 1);
    }
  });
  return y;
}

void run(const bench::Arguments& arguments) {
  const int blocks = std::stoi(arguments.at(0));
  const int side = std::stoi(arguments.at(1));
  const Matrix a(blocks, side);
  const Matrix b(blocks, side);
  std::vector<double> x(std::size_t(blocks) * side);
  std::ranges::generate(x, [at = 0]() mutable { return std::sin(at++); });
  std::vector<double> z;
  bench::report("seconds", bench::seconds_of([&] {
                  heddle::scope tasks;
                  spawn_fill(tasks, a, blocks, side);
                  for (int k = 0; k < blocks; ++k) {
                    spawn_step(tasks, a, b, blocks, side, k);
                  }
                  spawn_fill(tasks, a, blocks, side);
                  tasks.wait();
                  z = times(a, times(b, x, blocks, side), blocks, side);
                }));
  const auto is_close = [](double one, double other) { return std::abs(one - other) < 1e-12; };
  bench::require(std::ranges::equal(x, z, is_close), "the inverse");
}

}  // namespace

int main(int argc, char** argv) {
  demo::prepare_openblas(argv);
  return bench::dispatch({{"invert", run}}, argc, argv);
}
