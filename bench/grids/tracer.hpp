// A tracer that a steady flow carries through a 3-D box, and that diffuses. The box is periodic
// along x and y, and nothing crosses its floor or its lid. Lengths are in cells and times in steps.
#pragma once

#include <cmath>
#include <heddle/grid.hpp>
#include <numbers>

namespace tracer {

using namespace heddle::grid;

using Cells = field<layered<t_points>>;  // Also for the face below each cell.
using XFaces = field<layered<u_points>>;
using YFaces = field<layered<v_points>>;

/// Upwind advection, and diffusion down the gradient.
HEDDLE_KERNEL double flux(double speed, double before, double after, double diffusivity) {
  return (speed * (speed > 0 ? before : after)) - (diffusivity * (after - before));
}

HEDDLE_KERNEL void flux_x(writes<XFaces> out, reads<Cells, west> c, reads<XFaces> u, double along) {
  out() = flux(u(), c(west), c(), along);
}

HEDDLE_KERNEL void flux_y(writes<YFaces> out, reads<Cells, south> c, reads<YFaces> v,
                          double along) {
  out() = flux(v(), c(south), c(), along);
}

HEDDLE_KERNEL void flux_z(writes<Cells> out, reads<Cells, below> c, reads<Cells> w,
                          reads<Cells> mixing) {
  out() = flux(w(), c(below), c(), mixing());
}

HEDDLE_KERNEL void gather(updates<Cells> c, reads<XFaces, east> x, reads<YFaces, north> y,
                          reads<Cells, above> z) {
  c() += x() - x(east) + y() - y(north) + z() - z(above);
}

/// The flow turns about the vertical, and overturns along x. Its divergence is zero.
struct Box {
  static constexpr int levels = 32;
  static constexpr double diffusivity = 0.02;

  [[nodiscard]] double c(int i, int j, int k) const { return 2 + (wave(i) * wave(j + k)); }
  [[nodiscard]] double u(int i, int j, int k) const {
    return (0.1 * wave(j)) + overturning(i, k + 1) - overturning(i, k);
  }
  [[nodiscard]] double v(int i, int /*j*/, int k) const { return 0.1 * wave(i + k); }
  [[nodiscard]] double w(int i, int /*j*/, int k) const {
    return overturning(i, k) - overturning(i + 1, k);
  }
  [[nodiscard]] double mixing(int i, int j, int k) const {
    return k == 0 ? 0 : 0.05 + (0.04 * wave(i + j));
  }

  int size;

 private:
  [[nodiscard]] double wave(int at) const { return std::sin(2 * std::numbers::pi * at / size); }
  [[nodiscard]] double overturning(int i, int k) const {
    return wave(i) * std::sin(std::numbers::pi * k / levels);
  }
};

struct Model {
  explicit Model(Box box) : grid({.nx = box.size, .ny = box.size, .levels = Box::levels}) {
    c.assign(std::bind_front(&Box::c, box));
    u.assign(std::bind_front(&Box::u, box));
    v.assign(std::bind_front(&Box::v, box));
    w.assign(std::bind_front(&Box::w, box));
    mixing.assign(std::bind_front(&Box::mixing, box));
  }

  void step() {
    invoke(kernel<flux_x>(along_x, c, u, Box::diffusivity),
           kernel<flux_y>(along_y, c, v, Box::diffusivity), kernel<flux_z>(along_z, c, w, mixing),
           kernel<gather>(c, along_x, along_y, along_z));
  }

  staggered_grid grid;
  Cells c{grid, "c"}, w{grid, "w"}, mixing{grid, "mixing"}, along_z{grid, "along_z"};
  XFaces u{grid, "u"}, along_x{grid, "along_x"};
  YFaces v{grid, "v"}, along_y{grid, "along_y"};
};

}  // namespace tracer
