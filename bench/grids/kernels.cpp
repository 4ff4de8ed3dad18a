// The demos' models under the automatic schedule. Under mpirun, every rank reports.
#include "grids/basin.hpp"
#include "grids/galerkin.hpp"
#include "grids/shallow.hpp"
#include "grids/timing.hpp"
#include "grids/tracer.hpp"

namespace {

using namespace heddle::grid;

template <class Field>
void add_magnitude(sum total, reads<Field> values) {
  total += std::abs(values());
}

template <class Field>
double sum_of_magnitudes(const Field& values) {
  double total = 0;
  invoke(kernel<add_magnitude<Field>>(total, values));
  return total;
}

struct Shallow : shallow::Model {
  explicit Shallow(int size) : Model(size, size) {}

  void wait() const { grid.wait(); }
  [[nodiscard]] double checksum() const { return sum_of_magnitudes(u); }
};

struct Basin : basin::Model {
  explicit Basin(int size) : Model({size, size, false}) {}

  void wait() const { grid.wait(); }
  [[nodiscard]] double checksum() const { return sum_of_magnitudes(level); }
};

struct Tracer : tracer::Model {
  explicit Tracer(int size) : Model({size}) {}

  static void add_corner(sum total, reads<tracer::Cells> c, place here, int side) {
    total += here.i() < side && here.j() < side ? c() : 0;
  }

  void wait() const { grid.wait(); }
  /// Of a part, since the whole is conserved.
  [[nodiscard]] double checksum() const {
    double total = 0;
    invoke(kernel<add_corner>(total, c, grid.shape().nx / 3));
    return total;
  }
};

struct Columns {
  explicit Columns(int size) : plane(periodic_plane{size, size, bench::column_layers}) {
    invoke(set(x, 1));
  }

  void step() { invoke(kernel<galerkin::mass_action<0>>(result, x)); }
  void wait() const { plane.wait(); }
  [[nodiscard]] double checksum() const { return sum_of_magnitudes(result); }

  mesh plane;
  galerkin::Field<0> x{plane, "x"}, result{plane, "result"};
};

/// One invoke of one kernel with a stencil. Its arguments take turns, so none is needless.
template <bool Waits>
struct Tiny {
  explicit Tiny(int size) : grid({.nx = size, .ny = size}) {}

  static void average(writes<t_field> to, reads<t_field, cross<1>> from) {
    to() = 0.25 * (from(west) + from(east) + from(south) + from(north)) + 1;
  }

  void step() {
    invoke(kernel<average>(next, now));
    std::swap(next, now);
    if (Waits) {
      wait();
    }
  }
  void wait() const { grid.wait(); }
  [[nodiscard]] double checksum() const { return sum_of_magnitudes(now); }

  staggered_grid grid;
  t_field now{grid, "now"}, next{grid, "next"};
};

}  // namespace

int main(int argc, char** argv) {
  return bench::dispatch({{"shallow", bench::time_steps<Shallow>},
                          {"basin", bench::time_steps<Basin>},
                          {"tracer", bench::time_steps<Tracer>},
                          {"columns", bench::time_steps<Columns>},
                          {"tiny", bench::time_steps<Tiny<false>>},
                          {"tiny_waiting", bench::time_steps<Tiny<true>>}},
                         argc, argv);
}
