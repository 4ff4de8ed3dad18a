// Reads and writes files for files_test.py. It prints a field's values, or an error.
#include <cmath>
#include <cstdio>
#include <heddle/grid.hpp>

namespace {

using namespace heddle::grid;

constexpr grid_shape closed_shape{
    .nx = 3, .ny = 2, .levels = 2, .x_boundary = boundary::closed, .y_boundary = boundary::closed};

void print(const domain& on, const auto& values) {
  for (const double value : values.read().values) {
    if (on.rank() == 0) {
      std::printf("%.17g ", value);
    }
  }
}

void read_depth(const char* path, const netcdf_input& what) {
  const staggered_grid grid(closed_shape);
  t_field depth(grid, "depth");
  invoke(set(depth, -1));
  read_netcdf(path, depth, what);
  print(grid, depth);
}

void checkpoint_grid(const char* path, bool saves) {
  const staggered_grid grid(closed_shape);
  field<layered<u_points>, float> u(grid, "u");
  mask_field mask(grid, "mask");
  if (saves) {
    u.assign([](int i, int j, int k) { return i + (10 * j) + (0.5 * k); });
    mask.assign([](int i, int j) { return i - j; });
    write_checkpoint(path, {u, mask}, {{"step", 7}});
  } else if (read_checkpoint(path, {u, mask}) != checkpoint_numbers{{"step", 7}}) {
    return;
  }
  print(grid, u);
  print(grid, mask);
}

void checkpoint_mesh(const char* path, bool saves) {
  const mesh sphere(cubed_sphere{.cells = 3, .layers = 2});
  field<w2<0>> flux(sphere, "flux");
  if (saves) {
    flux.assign([](vector3 at) { return std::round(1000 * (at.x + (at.y * at.z))); });
    write_checkpoint(path, {flux});
  } else {
    read_checkpoint(path, {flux});
  }
  print(sphere, flux);
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  const std::string what = argv[1];
  if (what.starts_with("read")) {
    read_depth(argv[2], what == "read" ? netcdf_input{} : netcdf_input{.time = 0, .missing = 9});
  } else {
    (what.ends_with("mesh") ? checkpoint_mesh : checkpoint_grid)(argv[2], what.starts_with("save"));
  }
} catch (const heddle::error& fault) {
  std::fprintf(stderr, "%s\n", fault.what());
  return 1;
}
