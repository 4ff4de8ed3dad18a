// Solves the projection of galerkin.hpp on two cubed spheres, and checks its order of convergence.
#include "grids/galerkin.hpp"

#include <numbers>

#include "support/demo.hpp"
#include "support/picture.hpp"
#include "support/progress.hpp"

namespace {

namespace grid = heddle::grid;

constexpr double thickness = 0.5;  // Of the shell, whose inner radius is 1.
constexpr double tolerance = 1e-11;
constexpr int most_iterations = 500;

struct Options {
  int cells = 32;
  int layers = 8;
  int order = 0;
  std::string picture;
  std::string output;
};

template <int Order>
int solve(galerkin::Projection<Order>& projection) {
  demo::Progress progress("iteration", projection.on.rank() == 0);
  int iterations = 0;
  while (projection.relative_residual() > tolerance && iterations < most_iterations) {
    projection.iterate();
    progress.report(++iterations, most_iterations);
  }
  return iterations;
}

/// A map of the top of the shell, with equal angles. Each pixel has one of the dofs that are in it.
template <int Order>
void draw(const std::string& path, const galerkin::Projection<Order>& projection, int cells) {
  const int height = cells * (Order + 1);
  galerkin::Field<Order> pixel(projection.on, "pixel");
  pixel.assign([&](grid::vector3 at) {
    const auto bin = [&](double angle, int count) {
      return std::min(static_cast<int>(angle / std::numbers::pi * height), count - 1);
    };
    if (std::sqrt(dot(at, at)) < 0.99 * (1 + thickness)) {
      return -1;
    }
    return (bin(std::atan2(std::hypot(at.x, at.y), -at.z), height) * 2 * height) +
           bin(std::numbers::pi + std::atan2(at.y, at.x), 2 * height);
  });
  const std::vector<double> pixels = pixel.read().values;
  const std::vector<double> values = projection.solution.read().values;
  std::map<int, double> known;
  for (std::size_t dof = 0; dof < pixels.size(); ++dof) {
    known[static_cast<int>(pixels[dof])] = values[dof];
  }
  if (projection.on.rank() == 0) {
    demo::write_picture(path, 2 * height, height, [&](int i, int j) {
      const auto nearest = known.lower_bound((j * 2 * height) + i);
      return (nearest != known.end() ? nearest : std::prev(nearest))->second;
    });
  }
}

template <int Order>
demo::Result run(const Options& options) {
  if (options.cells % 2 != 0 || options.layers % 2 != 0) {
    throw std::invalid_argument(
        "--cells and --layers must be even, since it also runs at half of each");
  }
  const int cells = options.cells / 2;
  const int layers = options.layers / 2;
  const grid::cubed_sphere coarse{.cells = cells, .layers = layers, .height = thickness};
  const grid::cubed_sphere fine{.cells = 2 * cells, .layers = 2 * layers, .height = thickness};
  demo::require_memory(6.0 * fine.cells * fine.cells * (1000 + (400.0 * fine.layers)), "the mesh");
  galerkin::Projection<Order> rough{grid::mesh(coarse)};
  solve(rough);
  galerkin::Projection<Order> projection{grid::mesh(fine)};
  int iterations = 0;
  const double seconds = demo::seconds_of([&] { iterations = solve(projection); });

  const double error = projection.error();
  const double observed_order = std::log2(rough.error() / error);
  if (!options.output.empty()) {
    grid::write_netcdf(options.output, {projection.solution});
  }
  if (!options.picture.empty()) {
    draw(options.picture, projection, fine.cells);
  }
  return {.correct = iterations < most_iterations && std::abs(observed_order - (Order + 2)) < 0.4,
          .figures = {{"ranks", projection.on.ranks()},
                      {"cells", fine.cells},
                      {"layers", fine.layers},
                      {"iterations", iterations},
                      {"seconds", seconds},
                      {"error", error},
                      {"observed_order", observed_order},
                      {"expected_order", Order + 2}}};
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  return demo::main(
      {.name = "galerkin",
       .summary = "A matrix-free Galerkin projection on the cubed sphere",
       .options = {demo::Number{"--cells", &options.cells, 12, 1024, "On a panel's side; even"},
                   demo::Number{"--layers", &options.layers, 4, 1024, "In a column; even"},
                   demo::Number{"--order", &options.order, 0, 1, "0 for linear, 1 for quadratic"},
                   demo::NewFile{"--picture", &options.picture, "Draw a map in this PNG file"},
                   demo::NewFile{"--output", &options.output, "Write it to this netCDF file"}},
       .run = [&] { return options.order == 0 ? run<0>(options) : run<1>(options); },
       .prints = demo::is_first_rank},
      argc, argv);
}
