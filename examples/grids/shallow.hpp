// Sadourny's scheme for the shallow-water equations on a doubly periodic C grid, as in NCAR's
// "shallow" benchmark.
#pragma once

#include <cmath>
#include <heddle/grid.hpp>
#include <numbers>

namespace shallow {

using namespace heddle::grid;

inline constexpr double spacing = 1e5;
inline constexpr double time_step = 90;
inline constexpr double filter_strength = 0.001;

// The kernels.

HEDDLE_KERNEL void mass_flux_u(writes<u_field> cu, reads<t_field, west> p, reads<u_field> u) {
  cu() = 0.5 * (p() + p(west)) * u();
}

HEDDLE_KERNEL void mass_flux_v(writes<v_field> cv, reads<t_field, south> p, reads<v_field> v) {
  cv() = 0.5 * (p() + p(south)) * v();
}

HEDDLE_KERNEL void vorticity(writes<f_field> z, reads<t_field, west, south, south_west> p,
                             reads<u_field, south> u, reads<v_field, west> v) {
  z() = ((4 / spacing * (v() - v(west))) - (4 / spacing * (u() - u(south)))) /
        (p(south_west) + p(south) + p() + p(west));
}

HEDDLE_KERNEL void head(writes<t_field> h, reads<t_field> p, reads<u_field, east> u,
                        reads<v_field, north> v) {
  h() = p() + (0.25 * ((u(east) * u(east)) + (u() * u()) + (v(north) * v(north)) + (v() * v())));
}

HEDDLE_KERNEL void advance_u(writes<u_field> next, reads<u_field> old, reads<f_field, north> z,
                             reads<v_field, north, north_west, west> cv, reads<t_field, west> h,
                             double tau) {
  next() = old() + (tau / 8 * (z(north) + z()) * (cv(north) + cv(north_west) + cv(west) + cv())) -
           (tau / spacing * (h() - h(west)));
}

HEDDLE_KERNEL void advance_v(writes<v_field> next, reads<v_field> old, reads<f_field, east> z,
                             reads<u_field, east, south, south_east> cu, reads<t_field, south> h,
                             double tau) {
  next() = old() - (tau / 8 * (z(east) + z()) * (cu(east) + cu() + cu(south) + cu(south_east))) -
           (tau / spacing * (h() - h(south)));
}

HEDDLE_KERNEL void advance_p(writes<t_field> next, reads<t_field> old, reads<u_field, east> cu,
                             reads<v_field, north> cv, double tau) {
  next() = old() - (tau / spacing * (cu(east) - cu())) - (tau / spacing * (cv(north) - cv()));
}

template <class Field>
HEDDLE_KERNEL void filter(updates<Field> old, reads<Field> now, reads<Field> next) {
  old() = now() + (filter_strength * (next() - (2 * now()) + old()));
}

// The initial state.

struct Waves {
  int nx;
  int ny;

  [[nodiscard]] double p(int i, int j) const {
    const double length = ny * spacing;
    const double height = pi * pi * amplitude * amplitude / (length * length);
    return (height * (std::cos(2 * i * (2 * pi / nx)) + std::cos(2 * j * (2 * pi / ny)))) + 50000;
  }
  [[nodiscard]] double u(int i, int j) const {
    const int column = i == 0 ? nx : i;
    return -(stream(column, j + 1) - stream(column, j)) / spacing;
  }
  [[nodiscard]] double v(int i, int j) const {
    const int row = j == 0 ? ny : j;
    return (stream(i + 1, row) - stream(i, row)) / spacing;
  }

 private:
  static constexpr double pi = std::numbers::pi;
  static constexpr double amplitude = 1e6;

  [[nodiscard]] double stream(int i, int j) const {
    return amplitude * std::sin((i + 0.5) * (2 * pi / nx)) * std::sin((j + 0.5) * (2 * pi / ny));
  }
};

// The algorithm.

struct Model {
  Model(int nx, int ny) : grid({.nx = nx, .ny = ny, .dx = spacing, .dy = spacing}) {
    const Waves waves{nx, ny};
    p.assign([&](int i, int j) { return waves.p(i, j); });
    u.assign([&](int i, int j) { return waves.u(i, j); });
    v.assign([&](int i, int j) { return waves.v(i, j); });
    invoke(copy(p_old, p), copy(u_old, u), copy(v_old, v));
    grid.wait();
  }

  /// Forward Euler, and from then on leapfrog.
  void step() {
    const bool is_first = steps++ == 0;
    const double tau = is_first ? time_step : 2 * time_step;
    u_field cu(grid, "cu"), u_new(grid, "u_new");
    v_field cv(grid, "cv"), v_new(grid, "v_new");
    t_field h(grid, "h"), p_new(grid, "p_new");
    f_field z(grid, "z");
    invoke(kernel<mass_flux_u>(cu, p, u), kernel<mass_flux_v>(cv, p, v),
           kernel<vorticity>(z, p, u, v), kernel<head>(h, p, u, v));
    invoke(kernel<advance_u>(u_new, u_old, z, cv, h, tau),
           kernel<advance_v>(v_new, v_old, z, cu, h, tau),
           kernel<advance_p>(p_new, p_old, cu, cv, tau));
    if (!is_first) {
      invoke(kernel<filter<u_field>>(u_old, u, u_new), kernel<filter<v_field>>(v_old, v, v_new),
             kernel<filter<t_field>>(p_old, p, p_new));
    }
    invoke(copy(u, u_new), copy(v, v_new), copy(p, p_new));
  }

  staggered_grid grid;
  t_field p{grid, "p", "m2 s-2"}, p_old{grid, "p_old", "m2 s-2"};
  u_field u{grid, "u", "m s-1"}, u_old{grid, "u_old", "m s-1"};
  v_field v{grid, "v", "m s-1"}, v_old{grid, "v_old", "m s-1"};
  int steps = 0;
};

}  // namespace shallow
