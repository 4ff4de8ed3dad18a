// Jacobi sweeps for Laplace's equation, on an array that is spread over the ranks.
#include <cmath>
#include <heddle/array.hpp>
#include <numbers>
#include <utility>

#include "support/demo.hpp"

namespace {

using Field = heddle::distributed_array<double, 2>;

struct Options {
  int size = 2048;
  int steps = 200;
  bool in_rows = false;
  std::string output;
};

/// The boundary's zeros are in the halos, past the ends of the array.
void sweep(Field& from, Field& to) {
  const auto average = [u = from.view(), v = to.view()](auto i, auto j) {
    v(i, j) = 0.25 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1));
  };
  heddle::for_each_owned(to, {}, from.start_halo_exchange(heddle::corners::skipped), average);
}

demo::Result run(const Options& options, const heddle::node_grid& world) {
  const int n = options.size;
  const int columns = options.in_rows ? 1 : heddle::node_grid::any;
  const heddle::node_grid grid = world.reshaped({heddle::node_grid::any, columns});
  demo::require_memory(16.0 * n * n / grid.size(), "each rank's part of the grid");
  const heddle::layout cells(grid, {n, n}, {heddle::block(), heddle::block()});
  Field u(cells, {heddle::halo(1), heddle::halo(1)});
  Field v(cells, {heddle::halo(1), heddle::halo(1)});

  // A sweep only shrinks this wave, by a known factor.
  const double angle = std::numbers::pi / (n + 1);
  const auto wave = [angle](auto i, auto j) {
    return std::sin(angle * double(i + 1)) * std::sin(2 * angle * double(j + 1));
  };
  const double factor = std::pow((std::cos(angle) + std::cos(2 * angle)) / 2, options.steps);
  heddle::for_each_owned(u, [&](auto i, auto j) { v(i, j) = u(i, j) = wave(i, j); });

  grid.barrier();
  const double seconds = demo::seconds_of([&] {
    for (int step = 0; step < options.steps; ++step) {
      sweep(u, v);
      std::swap(u, v);
    }
    grid.barrier();
  });

  const double error = heddle::reduce_owned(
      u, 0.0, [&](auto i, auto j) { return std::abs(u(i, j) - (factor * wave(i, j))); },
      [](double one, double other) { return one > other || std::isnan(one) ? one : other; });
  if (!options.output.empty()) {
    heddle::write_npy(options.output, u);
  }
  return {.correct = error < 1e-15 * (options.steps + 10),
          .figures = {{"ranks", grid.size()},
                      {"size", n},
                      {"steps", options.steps},
                      {"seconds", seconds},
                      {"cells_per_second", 1.0 * n * n * options.steps / seconds},
                      {"error", error}}};
}

}  // namespace

int main(int argc, char** argv) {
  const heddle::node_grid world = heddle::node_grid::world();
  Options options;
  return demo::main(
      {.name = "jacobi",
       .summary = "Jacobi sweeps on a distributed array; run it under mpirun",
       .options = {demo::Number{"--size,-n", &options.size, 1, 1'000'000, "The cells on a side"},
                   demo::Number{"--steps", &options.steps, 1, 100'000'000, "The sweeps"},
                   demo::Flag{"--rows", &options.in_rows, "Give each rank whole rows"},
                   demo::NewFile{"--output", &options.output,
                                 "Write the result to this .npy file"}},
       .run = [&] { return run(options, world); },
       .prints = [&] { return world.node() == 0; }},
      argc, argv);
}
