// The demos' kernels on a real GPU must give the bits that they give on the CPUs. It prints why
// not.
#include <cstdio>

#include "grids/galerkin.hpp"
#include "grids/shallow.hpp"

namespace {

using namespace heddle::grid;

void run_on(heddle::processor kind, schedule plan, int loops) {
  for (int number = 0; number < loops; ++number) {
    plan.place_on(number, kind);
  }
  for (int run = 0; run < 20; ++run) {
    plan.run();
  }
}

std::vector<double> on_grid(heddle::processor kind) {
  const staggered_grid grid({.nx = 301, .ny = 77});
  t_field p(grid, "p");
  u_field u(grid, "u"), cu(grid, "cu");
  v_field cv(grid, "cv");
  p.assign([](int i, int j) { return 1.0 / (1 + i + j); });
  u.assign([](int i, int j) { return i - (0.1 * j); });
  run_on(kind,
         schedule(kernel<shallow::mass_flux_u>(cu, p, u),
                  kernel<shallow::advance_p>(p, p, cu, cv, 90)),
         2);
  return p.read().values;
}

std::vector<double> on_mesh(heddle::processor kind) {
  const mesh sphere(cubed_sphere{.cells = 20, .layers = 3});
  galerkin::Field<0> x(sphere, "x"), y(sphere, "y");
  x.assign([](vector3 at) { return at.x + (at.y * at.z); });
  double total = 0;
  run_on(kind, schedule(kernel<galerkin::mass_action<0>>(y, x), inner_product(total, x, y)), 2);
  std::vector<double> values = y.read().values;
  values.push_back(total);
  return values;
}

}  // namespace

int main() try {
  using enum heddle::processor;
  const bool grid_agrees = on_grid(cuda) == on_grid(cpu);
  const bool mesh_agrees = on_mesh(cuda) == on_mesh(cpu);
  std::printf("grid_agrees %d\nmesh_agrees %d\n", grid_agrees ? 1 : 0, mesh_agrees ? 1 : 0);
  return grid_agrees && mesh_agrees ? 0 : 1;
} catch (const heddle::error& fault) {
  std::fprintf(stderr, "%s\n", fault.what());
  return 1;
}
