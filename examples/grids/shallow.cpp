// Runs the model of shallow.hpp, and checks that it conserves mass.
#include "grids/shallow.hpp"

#include <fmt/format.h>

#include "support/demo.hpp"
#include "support/picture.hpp"
#include "support/progress.hpp"

namespace {

namespace grid = heddle::grid;
using Values = grid::snapshot<double>;

struct Options {
  int nx = 128;
  int ny = 128;
  int steps = 2000;
  std::string picture;
  std::string output;
  std::string checkpoint;
  std::string restart;
};

/// The benchmark starts its sums of u at the second column, and those of v at the second row.
double sum_of_magnitudes(const Values& field, int first_i, int first_j) {
  const std::int64_t nx = field.indices[0].size();
  const std::int64_t ny = field.indices[1].size();
  double total = 0;
  for (std::int64_t j = 0; j < ny; ++j) {
    for (std::int64_t i = 0; i < nx; ++i) {
      total += std::abs(field((i + first_i) % nx, (j + first_j) % ny));
    }
  }
  return total;
}

/// FNV-1a, by which two runs can be compared bit for bit.
std::string hash_of(std::initializer_list<const Values*> fields) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const Values* field : fields) {
    for (const std::byte byte : std::as_bytes(std::span(field->values))) {
      hash = (hash ^ static_cast<std::uint64_t>(byte)) * 0x100000001b3;
    }
  }
  return fmt::format("{:016x}", hash);
}

double mass_of(const shallow::Model& model) {
  double mass = 0;
  invoke(sum_of(mass, model.p));
  return mass;
}

void save(const Options& options, const shallow::Model& model) {
  if (!options.output.empty()) {
    grid::write_netcdf(options.output, {model.p, model.u, model.v});
  }
  if (!options.checkpoint.empty()) {
    grid::write_checkpoint(options.checkpoint,
                           {model.p, model.u, model.v, model.p_old, model.u_old, model.v_old},
                           {{"steps", model.steps}});
  }
}

void restore(const std::string& path, shallow::Model& model) {
  const grid::checkpoint_numbers numbers = grid::read_checkpoint(
      path, {model.p, model.u, model.v, model.p_old, model.u_old, model.v_old});
  model.steps = static_cast<int>(numbers.at("steps"));
}

demo::Result run(const Options& options) {
  demo::require_memory(8.0 * 16 * options.nx * options.ny, "the grid");
  shallow::Model model(options.nx, options.ny);
  if (!options.restart.empty()) {
    restore(options.restart, model);
  }
  const double mass = mass_of(model);
  demo::Progress progress("step", model.grid.rank() == 0);
  const double seconds = demo::seconds_of([&] {
    for (int step = 1; step <= options.steps; ++step) {
      model.step();
      progress.report(step, options.steps);
    }
    model.grid.wait();
  });

  save(options, model);
  const Values p = model.p.read();
  const Values u = model.u.read();
  const Values v = model.v.read();
  if (!options.picture.empty() && model.grid.rank() == 0) {
    demo::write_picture(options.picture, options.nx, options.ny, p);
  }
  const double mass_change = std::abs((mass_of(model) / mass) - 1);
  return {.correct = mass_change < 1e-12,
          .figures = {{"ranks", model.grid.ranks()},
                      {"nx", options.nx},
                      {"ny", options.ny},
                      {"steps", model.steps},
                      {"seconds", seconds},
                      {"sum_p", sum_of_magnitudes(p, 0, 0)},
                      {"sum_u", sum_of_magnitudes(u, 1, 0)},
                      {"sum_v", sum_of_magnitudes(v, 0, 1)},
                      {"hash", hash_of({&p, &u, &v})},
                      {"mass_change", mass_change}}};
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  return demo::main(
      {.name = "shallow",
       .summary = "The shallow-water benchmark, as thirteen kernels",
       .options = {demo::Number{"--nx", &options.nx, 1, 100'000, "The cells from west to east"},
                   demo::Number{"--ny", &options.ny, 1, 100'000, "The cells from south to north"},
                   demo::Number{"--steps", &options.steps, 0, 100'000'000, "The time steps"},
                   demo::NewFile{"--picture", &options.picture, "Draw p in this PNG file"},
                   demo::NewFile{"--output", &options.output,
                                 "Write p, u and v to this netCDF file"},
                   demo::NewFile{"--checkpoint", &options.checkpoint, "Save the last state here"},
                   demo::File{"--restart", &options.restart, "Go on from this checkpoint"}},
       .run = [&] { return run(options); },
       .prints = demo::is_first_rank},
      argc, argv);
}
