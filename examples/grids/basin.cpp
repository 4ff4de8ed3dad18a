// Runs the model of basin.hpp, and checks that the basin gains just the water that flows in.
#include "grids/basin.hpp"

#include <optional>

#include "support/demo.hpp"
#include "support/picture.hpp"
#include "support/progress.hpp"

namespace {

namespace grid = heddle::grid;

struct Options {
  int nx = 200;
  int ny = 200;
  int steps = 2000;
  int records = 10;
  bool is_closed = false;
  std::string picture;
  std::string output;
};

HEDDLE_KERNEL void add_volume(grid::sum volume, grid::reads<grid::t_field> depth,
                              grid::reads<grid::t_field> level,
                              grid::reads<grid::mask_field> mask) {
  volume += mask() == grid::wet ? depth() + level() : 0;
}

HEDDLE_KERNEL void add_inflow(grid::sum total, grid::reads<grid::v_field> inflow) {
  total += inflow();
}

/// Over the area of a cell.
double volume_of(const basin::Model& model) {
  double volume = 0;
  invoke(grid::kernel<add_volume>(volume, model.depth, model.level, model.mask));
  return volume;
}

void run_steps(const Options& options, basin::Model& model) {
  std::optional<grid::netcdf_history> history;
  if (!options.output.empty()) {
    history.emplace(options.output);
  }
  const int between_records = std::max(options.steps / options.records, 1);
  demo::Progress progress("step", model.grid.rank() == 0);
  for (int step = 1; step <= options.steps; ++step) {
    model.step();
    if (history && step % between_records == 0) {
      history->append(step * model.chart.steps().time, {model.level, model.u, model.v});
    }
    progress.report(step, options.steps);
  }
  model.grid.wait();
}

void draw(const std::string& path, const basin::Model& model) {
  const grid::snapshot<double> level = model.level.read();
  if (model.grid.rank() == 0) {
    demo::write_picture(path, model.chart.nx, model.chart.ny, [&](int i, int j) {
      return model.chart.mask(i, j) == grid::wet ? level(i, j) : std::nan("");
    });
  }
}

demo::Result run(const Options& options) {
  demo::require_memory(8.0 * 12 * options.nx * options.ny, "the grid");
  basin::Model model({options.nx, options.ny, !options.is_closed});
  const double volume = volume_of(model);
  const double seconds = demo::seconds_of([&] { run_steps(options, model); });

  double inflow = 0;
  double lowest = 0;
  double highest = 0;
  invoke(grid::kernel<add_inflow, grid::over::external>(inflow, model.inflow),
         range_of(lowest, highest, model.level));
  const double volume_error = std::abs(volume_of(model) - volume - inflow) / volume;
  if (!options.picture.empty()) {
    draw(options.picture, model);
  }
  return {.correct = volume_error < 1e-12,
          .figures = {{"ranks", model.grid.ranks()},
                      {"nx", options.nx},
                      {"ny", options.ny},
                      {"steps", options.steps},
                      {"seconds", seconds},
                      {"hours", options.steps * model.chart.steps().time / 3600},
                      {"lowest_level", lowest},
                      {"highest_level", highest},
                      {"inflow", inflow / volume},
                      {"volume_error", volume_error}}};
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  return demo::main(
      {.name = "basin",
       .summary = "A tide in a basin with a coast, an uneven bed and an open boundary",
       .options = {demo::Number{"--nx", &options.nx, 4, 100'000, "The cells from west to east"},
                   demo::Number{"--ny", &options.ny, 4, 100'000, "The cells from south to north"},
                   demo::Number{"--steps", &options.steps, 1, 100'000'000, "The time steps"},
                   demo::Flag{"--closed", &options.is_closed, "Close the basin, and disturb it"},
                   demo::NewFile{"--picture", &options.picture, "Draw the level in this PNG file"},
                   demo::NewFile{"--output", &options.output,
                                 "Write a history to this netCDF file"},
                   demo::Number{"--records", &options.records, 1, 100'000, "The times in it"}},
       .run = [&] { return run(options); },
       .prints = demo::is_first_rank},
      argc, argv);
}
