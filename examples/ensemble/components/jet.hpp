// Rotating shallow water on a periodic C grid. Cells, gravity and the mean depth are all 1.
#pragma once

#include <algorithm>
#include <cmath>
#include <heddle/grid.hpp>
#include <numbers>
#include <random>

namespace jet {

using namespace heddle::grid;

constexpr double dt = 0.4;
constexpr double viscosity = 0.05;
constexpr double top_speed = 0.3;

inline void flux_x(writes<u_field> hu, reads<t_field, west> h, reads<u_field> u) {
  hu() = 0.5 * (h() + h(west)) * u();
}

inline void flux_y(writes<v_field> hv, reads<t_field, south> h, reads<v_field> v) {
  hv() = 0.5 * (h() + h(south)) * v();
}

inline void fill(updates<t_field> h, reads<u_field, east> hu, reads<v_field, north> hv) {
  h() -= dt * (hu(east) - hu() + hv(north) - hv());
}

inline void vorticity(writes<f_field> q, reads<u_field, south> u, reads<v_field, west> v,
                      double coriolis) {
  q() = coriolis + (v() - v(west)) - (u() - u(south));
}

/// Bernoulli's function, with the part of friction that resists divergence.
inline void head(writes<t_field> b, reads<t_field> h, reads<u_field, east> u,
                 reads<v_field, north> v) {
  const double energy = 0.25 * (u() * u() + u(east) * u(east) + v() * v() + v(north) * v(north));
  b() = h() + energy - viscosity * (u(east) - u() + v(north) - v());
}

inline void push_x(updates<u_field> u, reads<v_field, west, north, north_west> v,
                   reads<f_field, north> q, reads<t_field, west> b) {
  const double turning = 0.25 * (q() * (v() + v(west)) + q(north) * (v(north) + v(north_west)));
  u() += dt * (turning - (b() - b(west)) - viscosity * (q(north) - q()));
}

inline void push_y(updates<v_field> v, reads<u_field, south, east, south_east> u,
                   reads<f_field, east> q, reads<t_field, south> b) {
  const double turning = 0.25 * (q() * (u() + u(south)) + q(east) * (u(east) + u(south_east)));
  v() += dt * (-turning - (b() - b(south)) + viscosity * (q(east) - q()));
}

struct Model {
  explicit Model(int its_side) : side(its_side) {}

  /// Two jets each way, in balance with the surface's slope, and a member's own faint meanders.
  void start(int member) {
    const double wave = 2 * std::numbers::pi / side;
    const double bulge = coriolis * top_speed / (2 * wave);
    u.assign([&](int, int j) { return top_speed * std::sin(2 * wave * j); });
    h.assign([&](int, int j) { return 1 + bulge * std::cos(2 * wave * j); });

    std::mt19937 random(member);
    std::uniform_real_distribution<double> angle(0, 2 * std::numbers::pi);
    const double phases[] = {angle(random), angle(random)};
    v.assign([&](int i, int) {
      return 0.002 * (std::sin(wave * i + phases[0]) + std::sin(2 * wave * i + phases[1]));
    });
  }

  void advance(double transits) {
    const long steps = std::lround(transits * side / top_speed / dt);
    for (long step = 0; step < steps; ++step) {
      invoke(kernel<flux_x>(hu, h, u), kernel<flux_y>(hv, h, v), kernel<fill>(h, hu, hv),
             kernel<vorticity>(q, u, v, coriolis), kernel<head>(b, h, u, v),
             kernel<push_x>(u, v, q, b), kernel<push_y>(v, u, q, b));
    }
  }

  int side;
  double coriolis = 4.0 / side;
  staggered_grid sea{{.nx = side, .ny = side}};  // It is spread over the component's gang.
  t_field h{sea, "h"}, b{sea, "b"};
  u_field u{sea, "u"}, hu{sea, "hu"};
  v_field v{sea, "v"}, hv{sea, "hv"};
  f_field q{sea, "q"};
};

}  // namespace jet
