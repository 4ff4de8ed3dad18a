// A tide that enters a basin from the south. The model is depth-averaged, with rotation, viscosity
// and drag on the bed, and its time step is forward-backward.
#pragma once

#include <cmath>
#include <heddle/grid.hpp>
#include <numbers>

namespace basin {

using namespace heddle::grid;

inline constexpr double width = 100e3;  // Of the whole grid, from west to east.
inline constexpr double deepest = 60;
inline constexpr double gravity = 9.81;
inline constexpr double coriolis = 1.1e-4;
inline constexpr double bed_drag = 0.02;   // In metres a second.
inline constexpr double smoothing = 0.02;  // Viscosity, as a part of the Laplacian in each step.

struct Steps {
  double time;
  double per_length;  // The time step over the spacing.
};

// The kernels. A face has the indices of the cell to its west or south.

HEDDLE_KERNEL void flux_x(writes<u_field> flux, reads<u_field> u, reads<t_field, east> depth,
                          reads<t_field, east> level) {
  flux() = 0.5 * (depth() + level() + depth(east) + level(east)) * u();
}

HEDDLE_KERNEL void flux_y(writes<v_field> flux, reads<v_field> v, reads<t_field, north> depth,
                          reads<t_field, north> level) {
  flux() = 0.5 * (depth() + level() + depth(north) + level(north)) * v();
}

HEDDLE_KERNEL void continuity(updates<t_field> level, reads<u_field, west> along_x,
                              reads<v_field, south> along_y, Steps step) {
  level() -= step.per_length * (along_x() - along_x(west) + along_y() - along_y(south));
}

HEDDLE_KERNEL void count_inflow(updates<v_field> inflow, reads<v_field> flux, Steps step) {
  inflow() += step.per_length * flux();
}

HEDDLE_KERNEL void impose_tide(updates<t_field> level, reads<mask_field> mask, double tide) {
  level() = mask() == open_sea ? tide : level();
}

/// The drag is implicit, so shallows cannot make it overshoot.
HEDDLE_KERNEL double slowed(double speed, double depth, Steps step) {
  return speed * depth / (depth + (step.time * bed_drag));
}

HEDDLE_KERNEL void momentum_x(writes<u_field> next, reads<u_field, cross<1>> u,
                              reads<v_field, east, south, south_east> v, reads<t_field, east> level,
                              reads<t_field, east> depth, reads<mask_field, east> mask,
                              Steps step) {
  const double turning = 0.25 * coriolis * (v() + v(east) + v(south) + v(south_east));
  const double laplacian = u(east) + u(west) + u(north) + u(south) - (4 * u());
  const double speed = u() + (step.time * turning) + (smoothing * laplacian) -
                       (step.per_length * gravity * (level(east) - level()));
  const double result = slowed(speed, 0.5 * (depth() + depth(east)), step);
  next() = mask() + mask(east) == 2 * wet ? result : 0;
}

HEDDLE_KERNEL void momentum_y(writes<v_field> next, reads<v_field, cross<1>> v,
                              reads<u_field, north, west, north_west> u,
                              reads<t_field, north> level, reads<t_field, north> depth,
                              reads<mask_field, north> mask, Steps step) {
  const double turning = -0.25 * coriolis * (u() + u(north) + u(west) + u(north_west));
  const double laplacian = v(east) + v(west) + v(north) + v(south) - (4 * v());
  const double speed = v() + (step.time * turning) + (smoothing * laplacian) -
                       (step.per_length * gravity * (level(north) - level()));
  const double result = slowed(speed, 0.5 * (depth() + depth(north)), step);
  next() = mask() * mask(north) != dry ? result : 0;
}

// The basin.

/// A gulf that narrows to the north, with an island. Its external cells are land, or the open sea.
struct Chart {
  int nx;
  int ny;
  bool is_open;

  [[nodiscard]] int mask(int i, int j) const {
    const bool is_inside = i >= 0 && i < nx && j < ny && from_coast(i, std::max(j, 0)) > 0;
    if (j < 0) {
      return is_inside && is_open ? open_sea : dry;
    }
    return is_inside ? wet : dry;
  }
  [[nodiscard]] double depth(int i, int j) const {
    return 8 + ((deepest - 8) * std::clamp(3 * from_coast(i, j), 0.0, 1.0));
  }
  /// A closed basin starts with a hump of water.
  [[nodiscard]] double level(int i, int j) const {
    const double distance = std::hypot(((i + 0.5) / nx) - 0.4, ((j + 0.5) / ny) - 0.25);
    return !is_open && mask(i, j) == wet ? std::exp(-100 * distance * distance) : 0;
  }
  [[nodiscard]] double spacing() const { return width / nx; }
  [[nodiscard]] Steps steps() const {
    const double time = std::min(0.4 * spacing() / std::sqrt(gravity * deepest), 60.0);
    return {time, time / spacing()};
  }
  [[nodiscard]] double tide(int step) const {
    constexpr double period = 44'712;  // That of the moon's tide.
    return 1.5 * std::sin(2 * std::numbers::pi * step * steps().time / period);
  }

 private:
  [[nodiscard]] double from_coast(int i, int j) const {
    const double x = (i + 0.5) / nx;
    const double y = (j + 0.5) / ny;
    const double from_shore = (0.46 * std::sqrt(std::max(0.95 - y, 0.0))) - 0.02 -
                              std::abs(x - 0.5 - (0.06 * std::sin(9 * y)));
    return std::min(from_shore, std::hypot(x - 0.6, y - 0.45) - 0.06);
  }
};

// The algorithm.

struct Model {
  explicit Model(const Chart& its_chart)
      : chart(its_chart),
        grid({.nx = chart.nx,
              .ny = chart.ny,
              .x_boundary = boundary::closed,
              .y_boundary = boundary::closed,
              .offset = stagger::north_east,
              .dx = chart.spacing(),
              .dy = chart.spacing()}) {
    mask.assign([&](int i, int j) { return chart.mask(i, j); });
    depth.assign([&](int i, int j) { return chart.depth(i, j); });
    level.assign([&](int i, int j) { return chart.level(i, j); });
  }

  void step() {
    const Steps step = chart.steps();
    u_field along_x(grid, "along_x"), u_new(grid, "u_new");
    v_field along_y(grid, "along_y"), v_new(grid, "v_new");
    invoke(kernel<flux_x, over::all>(along_x, u, depth, level),
           kernel<flux_y, over::all>(along_y, v, depth, level),
           kernel<continuity, stagger::north_east>(level, along_x, along_y, step),
           kernel<count_inflow, over::external>(inflow, along_y, step),
           kernel<impose_tide, over::external>(level, mask, chart.tide(++steps)));
    invoke(kernel<momentum_x, over::all>(u_new, u, v, level, depth, mask, step), copy(u, u_new),
           kernel<momentum_y, over::all>(v_new, v, u, level, depth, mask, step), copy(v, v_new));
  }

  Chart chart;
  staggered_grid grid;
  mask_field mask{grid, "mask"};
  t_field depth{grid, "depth", "m"}, level{grid, "level", "m"};
  u_field u{grid, "u", "m s-1"};
  v_field v{grid, "v", "m s-1"};
  v_field inflow{grid, "inflow", "m"};  // Through each external face, over the area of a cell.
  int steps = 0;
};

}  // namespace basin
