// Cholesky and sparse LU factorisations on tiles of 16 x 16 elements: tasks of about a microsecond.
#pragma once

#include <atomic>
#include <cmath>
#include <cstring>
#include <latch>
#include <random>
#include <thread>
#include <vector>

#include "flow.hpp"
#include "harness.hpp"
#include "kernels.hpp"

namespace bench {

inline constexpr int tile_side = 16;

struct alignas(64) Tile {
  double values[tile_side * tile_side];
};

/// A diagonally dominant matrix of tiles, some of which may be absent.
template <class Flow>
class TiledMatrix {
 public:
  explicit TiledMatrix(int side) : side_(side), tiles_(index(side, 0)), present_(tiles_.size()) {
    for (Tile& tile : tiles_) {
      tokens_.push_back(flow.track(tile.values, std::size(tile.values)));
    }
  }

  [[nodiscard]] int side() const { return side_; }
  [[nodiscard]] bool has(int i, int j) const { return present_[index(i, j)] != 0; }

  /// A tile that is asked for is present from then on.
  const auto& operator()(int i, int j) {
    present_[index(i, j)] = 1;
    return tokens_[index(i, j)];
  }

  void fill(auto is_present) {
    for (int i = 0; i < side_; ++i) {
      for (int j = 0; j < side_; ++j) {
        present_[index(i, j)] = i == j || is_present(i, j);
        double* values = tiles_[index(i, j)].values;
        for (int e = 0; e < tile_side * tile_side; ++e) {
          const bool diagonal = i == j && e % (tile_side + 1) == 0;
          const double small = has(i, j) ? ((31 * i) + (17 * j) + (7 * e)) % 101 / 101.0 : 0;
          values[e] = diagonal ? side_ * tile_side : small;
        }
      }
    }
  }

  [[nodiscard]] double element(int i, int j) const {
    return tiles_[index(i / tile_side, j / tile_side)]
        .values[(i % tile_side * tile_side) + (j % tile_side)];
  }
  [[nodiscard]] const std::vector<Tile>& tiles() const { return tiles_; }

 private:
  [[nodiscard]] std::size_t index(int i, int j) const {
    return (static_cast<std::size_t>(i) * side_) + j;
  }

  int side_;
  std::vector<Tile> tiles_;
  std::vector<char> present_;
  std::vector<TokenOf<Flow, double>> tokens_;

 public:
  Flow flow;  // Last, so that it lets go of the tiles before they are freed.
};

template <auto Kernel>
inline constexpr auto on_tiles = [](auto... tiles) { Kernel(tile_side, tiles...); };

struct SmallCholesky {
  static constexpr int side = 56;

  static void fill(auto& a) {
    a.fill([](int i, int j) { return i < j; });
  }

  static void factor(auto& a) {
    for (int k = 0; k < side; ++k) {
      a.flow.task(on_tiles<factor_upper>, a(k, k));
      for (int j = k + 1; j < side; ++j) {
        a.flow.task(on_tiles<solve_transposed>, a(k, j), a(k, k));
      }
      for (int i = k + 1; i < side; ++i) {
        a.flow.task(on_tiles<subtract_square>, a(i, i), a(k, i));
        for (int j = i + 1; j < side; ++j) {
          a.flow.task(on_tiles<subtract_transposed_product>, a(i, j), a(k, i), a(k, j));
        }
      }
    }
  }

  /// Of the left factor, U'.
  static double left_element(const auto& a, int i, int k) { return a.element(k, i); }
};

struct SparseLu {
  static constexpr int side = 80;

  static void fill(auto& a) {
    std::mt19937 random(1);
    a.fill([&](int /*i*/, int /*j*/) { return random() % 100 < 5; });
  }

  static void factor(auto& a) {
    for (int k = 0; k < side; ++k) {
      a.flow.task(on_tiles<factor_lu>, a(k, k));
      for (int i = k + 1; i < side; ++i) {
        if (a.has(i, k)) {
          a.flow.task(on_tiles<solve_upper>, a(i, k), a(k, k));
        }
        if (a.has(k, i)) {
          a.flow.task(on_tiles<solve_lower>, a(k, i), a(k, k));
        }
      }
      update_trailing(a, k);
    }
  }

  static void update_trailing(auto& a, int k) {
    for (int i = k + 1; i < side; ++i) {
      for (int j = k + 1; j < side && a.has(i, k); ++j) {
        if (a.has(k, j)) {
          a.flow.task(on_tiles<subtract_product>, a(i, j), a(i, k), a(k, j));
        }
      }
    }
  }

  static double left_element(const auto& a, int i, int k) { return i == k ? 1 : a.element(i, k); }
};

/// Checks the kernels themselves: the factors' product must have the matrix's last column.
template <class Method>
void check_factors(const TiledMatrix<SerialFlow>& factors) {
  TiledMatrix<SerialFlow> original(Method::side);
  Method::fill(original);
  const int n = Method::side * tile_side;
  for (int i = 0; i < n; ++i) {
    double sum = 0;
    for (int k = 0; k <= i; ++k) {
      sum += Method::left_element(factors, i, k) * factors.element(k, n - 1);
    }
    require(std::abs(sum - original.element(i, n - 1)) < 1e-12 * n, "the serial factors");
  }
}

template <class Method>
double time_factoring(auto& a) {
  Method::fill(a);
  return seconds_of([&] { a.flow.run([&] { Method::factor(a); }); });
}

/// The best that any runtime could do: every core factors a matrix of its own, with no tasks. It
/// falls short of the core count when cores share hardware. Returns the seconds for each matrix.
template <class Method>
double time_on_every_core() {
  std::atomic<double> rate = 0;
  std::latch ready(threads());
  const auto factor_one = [&] {
    TiledMatrix<SerialFlow> a(Method::side);
    Method::fill(a);
    ready.arrive_and_wait();
    rate += 1 / seconds_of([&] { Method::factor(a); });
  };
  std::vector<std::jthread> cores(threads());
  std::ranges::generate(cores, [&] { return std::jthread(factor_one); });
  cores.clear();
  return 1 / rate;
}

/// With the argument "speedup", it also times the serial code between the parallel runs.
template <class Method, class Flow>
void small_tiles(const Arguments& arguments) {
  TiledMatrix<SerialFlow> serial(Method::side);
  time_factoring<Method>(serial);
  check_factors<Method>(serial);

  TiledMatrix<Flow> parallel(Method::side);
  const std::size_t bytes = serial.tiles().size() * sizeof(Tile);
  std::map<std::string, std::vector<double>> figures;
  for (int repeat = 0; repeat < 7; ++repeat) {
    const double seconds = time_factoring<Method>(parallel);
    figures["ms"].push_back(1e3 * seconds);
    if (!arguments.empty()) {
      const double serial_seconds = time_factoring<Method>(serial);
      figures["ceiling"].push_back(serial_seconds / time_on_every_core<Method>());
      figures["speedup"].push_back(serial_seconds / seconds);
    }
    require(std::memcmp(parallel.tiles().data(), serial.tiles().data(), bytes) == 0, "the factors");
  }
  for (const auto& [name, values] : figures) {
    report(name, median(values));
  }
}

}  // namespace bench
