// The grid models as plain vectorised loops, and the column kernel in coloured OpenMP.
#include <numeric>

#include "grids/basin.hpp"
#include "grids/galerkin.hpp"
#include "grids/plain_array.hpp"
#include "grids/shallow.hpp"
#include "grids/timing.hpp"
#include "grids/tracer.hpp"

namespace {

using bench::for_points;
using Array = bench::PlainArray<>;

/// The benchmark's three loops.
struct Shallow {
  explicit Shallow(int size) : n(size) {
    const shallow::Waves waves{size, size};
    for (int at = 0; at < size * size; ++at) {
      const int i = at % size;
      const int j = at / size;
      p_old(i, j) = p(i, j) = waves.p(i, j);
      u_old(i, j) = u(i, j) = waves.u(i, j);
      v_old(i, j) = v(i, j) = waves.v(i, j);
    }
  }

  void step() {
    const bool is_first = steps++ == 0;
    wrap({&p, &u, &v});
    diagnose();
    wrap({&cu, &cv, &z, &h});
    advance(is_first ? shallow::time_step : 2 * shallow::time_step);
    if (is_first) {
      std::swap(u, u_new);
      std::swap(v, v_new);
      std::swap(p, p_new);
    } else {
      filter_and_rotate();
    }
  }

  void wrap(std::initializer_list<const Array*> arrays) const {
    std::ranges::for_each(arrays, [&](const Array* each) { each->wrap(n, n); });
  }

  void diagnose() const {
    constexpr double per_4 = 4 / shallow::spacing;
    for_points(0, n, 0, n, [&](long i, long j) {
      cu(i, j) = 0.5 * (p(i, j) + p(i - 1, j)) * u(i, j);
      cv(i, j) = 0.5 * (p(i, j) + p(i, j - 1)) * v(i, j);
      z(i, j) = ((per_4 * (v(i, j) - v(i - 1, j))) - (per_4 * (u(i, j) - u(i, j - 1)))) /
                (p(i - 1, j - 1) + p(i, j - 1) + p(i, j) + p(i - 1, j));
      h(i, j) = p(i, j) + (0.25 * ((u(i + 1, j) * u(i + 1, j)) + (u(i, j) * u(i, j)) +
                                   (v(i, j + 1) * v(i, j + 1)) + (v(i, j) * v(i, j))));
    });
  }

  void advance(double tau) const {
    const double eighth = tau / 8;
    const double rate = tau / shallow::spacing;
    for_points(0, n, 0, n, [=, this](long i, long j) {
      const double around_u = cv(i, j + 1) + cv(i - 1, j + 1) + cv(i - 1, j) + cv(i, j);
      const double around_v = cu(i + 1, j) + cu(i, j) + cu(i, j - 1) + cu(i + 1, j - 1);
      u_new(i, j) = u_old(i, j) + (eighth * (z(i, j + 1) + z(i, j)) * around_u) -
                    (rate * (h(i, j) - h(i - 1, j)));
      v_new(i, j) = v_old(i, j) - (eighth * (z(i + 1, j) + z(i, j)) * around_v) -
                    (rate * (h(i, j) - h(i, j - 1)));
      p_new(i, j) =
          p_old(i, j) - (rate * (cu(i + 1, j) - cu(i, j))) - (rate * (cv(i, j + 1) - cv(i, j)));
    });
  }

  void filter_and_rotate() const {
    constexpr double alpha = shallow::filter_strength;
    for_points(0, n, 0, n, [&](long i, long j) {
      u_old(i, j) = u(i, j) + (alpha * (u_new(i, j) - (2 * u(i, j)) + u_old(i, j)));
      v_old(i, j) = v(i, j) + (alpha * (v_new(i, j) - (2 * v(i, j)) + v_old(i, j)));
      p_old(i, j) = p(i, j) + (alpha * (p_new(i, j) - (2 * p(i, j)) + p_old(i, j)));
      u(i, j) = u_new(i, j);
      v(i, j) = v_new(i, j);
      p(i, j) = p_new(i, j);
    });
  }

  void wait() const {}
  [[nodiscard]] double checksum() const { return u.sum(n, n); }

  long n;
  Array p{n, n}, u{n, n}, v{n, n}, p_old{n, n}, u_old{n, n}, v_old{n, n};
  Array p_new{n, n}, u_new{n, n}, v_new{n, n}, cu{n, n}, cv{n, n}, z{n, n}, h{n, n};
  int steps = 0;
};

/// Four loops, since the two fluxes share one, and it swaps arrays where the model copies.
struct Basin {
  explicit Basin(int size) : n(size), chart{size, size, false} {
    for (int j = -1; j <= size; ++j) {
      for (int i = -1; i <= size; ++i) {
        mask(i, j) = chart.mask(i, j);
        depth(i, j) = chart.depth(i, j);
        level(i, j) = chart.level(i, j);
      }
    }
  }

  void step() {
    const basin::Steps step = chart.steps();
    for_points(-1, n, -1, n, [&](long i, long j) {
      const double here = depth(i, j) + level(i, j);
      along_x(i, j) = 0.5 * (here + depth(i + 1, j) + level(i + 1, j)) * u(i, j);
      along_y(i, j) = 0.5 * (here + depth(i, j + 1) + level(i, j + 1)) * v(i, j);
    });
    for_points(0, n, 0, n, [=, this](long i, long j) {
      level(i, j) -=
          step.per_length * (along_x(i, j) - along_x(i - 1, j) + along_y(i, j) - along_y(i, j - 1));
    });
    accelerate<1, 0>(u, v, step);
    accelerate<0, 1>(v, u, step);
  }

  /// The velocity along (X, Y), which the other one turns.
  template <long X, long Y>
  void accelerate(Array& own, const Array& other, basin::Steps step) {
    for_points(-X, n, -Y, n, [&, step](long i, long j) {
      const double turning =
          0.25 * (X - Y) * basin::coriolis *
          (other(i, j) + other(i + X, j + Y) + other(i - Y, j - X) + other(i + X - Y, j + Y - X));
      const double laplacian =
          own(i + 1, j) + own(i - 1, j) + own(i, j + 1) + own(i, j - 1) - (4 * own(i, j));
      const double speed = own(i, j) + (step.time * turning) + (basin::smoothing * laplacian) -
                           (step.per_length * basin::gravity * (level(i + X, j + Y) - level(i, j)));
      const double result = basin::slowed(speed, 0.5 * (depth(i, j) + depth(i + X, j + Y)), step);
      next(i, j) = mask(i, j) * mask(i + X, j + Y) != 0 ? result : 0;
    });
    std::swap(own, next);
  }

  void wait() const {}
  [[nodiscard]] double checksum() const { return level.sum(n, n); }

  long n;
  basin::Chart chart;
  bench::PlainArray<int> mask{n, n};
  Array depth{n, n}, level{n, n}, u{n, n}, v{n, n}, next{n, n}, along_x{n, n}, along_y{n, n};
};

/// Two loops, since the three fluxes share one.
struct Tracer {
  static constexpr long levels = tracer::Box::levels;

  explicit Tracer(int size) : n(size) {
    const tracer::Box box{size};
    for (int at = 0; at < levels * size * size; ++at) {
      const int i = at % size;
      const int j = at / size % size;
      const int k = at / size / size;
      c(i, j, k) = box.c(i, j, k);
      u(i, j, k) = box.u(i, j, k);
      v(i, j, k) = box.v(i, j, k);
      w(i, j, k) = box.w(i, j, k);
      mixing(i, j, k) = box.mixing(i, j, k);
    }
  }

  void step() const {
    constexpr double along = tracer::Box::diffusivity;
    c.wrap(n, n, levels);
    for (long k = 0; k < levels; ++k) {
      for_points(0, n, 0, n, [&](long i, long j) {
        x(i, j, k) = tracer::flux(u(i, j, k), c(i - 1, j, k), c(i, j, k), along);
        y(i, j, k) = tracer::flux(v(i, j, k), c(i, j - 1, k), c(i, j, k), along);
        z(i, j, k) = tracer::flux(w(i, j, k), c(i, j, k - 1), c(i, j, k), mixing(i, j, k));
      });
    }
    x.wrap(n, n, levels);
    y.wrap(n, n, levels);
    for (long k = 0; k < levels; ++k) {
      for_points(0, n, 0, n, [&](long i, long j) {
        c(i, j, k) +=
            x(i, j, k) - x(i + 1, j, k) + y(i, j, k) - y(i, j + 1, k) + z(i, j, k) - z(i, j, k + 1);
      });
    }
  }

  void wait() const {}
  [[nodiscard]] double checksum() const { return c.sum(n / 3, n / 3, levels); }

  long n;
  Array c{n, n, levels}, u{n, n, levels}, v{n, n, levels}, w{n, n, levels}, mixing{n, n, levels};
  Array x{n, n, levels}, y{n, n, levels}, z{n, n, levels};
};

/// The mass matrix's action in linear elements on a periodic plane, whose cells have four colours.
/// The geometry and the basis are the same inline code as the kernel's.
struct Columns {
  static constexpr int layers = bench::column_layers;

  explicit Columns(int size)
      : n(size), x(std::size_t{layers + 1} * n * n, 1), result(x.size()), colours(4) {
    for (int cell = 0; cell < n * n; ++cell) {
      const int i = cell % n;
      const int j = cell / n;
      colours[(i % 2) + (2 * (j % 2))].push_back(cell);
      for (int dof = 0; dof < 8; ++dof) {
        const int vertex = ((i + (dof % 2)) % n) + ((j + (dof / 2 % 2)) % n * n);
        map.push_back((vertex * (layers + 1)) + (dof / 4));
      }
      for (const auto& [di, dj] : {std::pair(0, 0), {1, 0}, {0, 1}, {1, 1}}) {
        corners.insert(corners.end(), {1.0 * (i + di) / n, 1.0 * (j + dj) / n, 0});
      }
    }
    frame = {corners.data(), nullptr, nullptr, 1.0 / layers, 0, layers};
  }

  void step() {
#pragma omp parallel
    for (const std::vector<int>& cells : colours) {
#pragma omp for schedule(static)
      for (const int cell : cells) {
        add_column(&map[8L * cell], {frame, cell});
      }
    }
  }

  void add_column(const int* dofs, const heddle::grid::cell& here) {
    static constexpr galerkin::Basis<0> rule{};
    for (int k = 0; k < here.layers(); ++k) {
      double sums[8]{};
      for (int point = 0; point < rule.size; ++point) {
        double value = 0;
        for (int dof = 0; dof < 8; ++dof) {
          value += rule.values[point][dof] * x[dofs[dof] + k];
        }
        value *= rule.weights[point] * here.jacobian_at(rule.points[point], k).determinant();
        for (int dof = 0; dof < 8; ++dof) {
          sums[dof] += rule.values[point][dof] * value;
        }
      }
      for (int dof = 0; dof < 8; ++dof) {
        result[dofs[dof] + k] += sums[dof];
      }
    }
  }

  void wait() const {}
  [[nodiscard]] double checksum() const { return std::reduce(result.begin(), result.end()); }

  int n;
  std::vector<double> x, result, corners;
  std::vector<std::vector<int>> colours;
  std::vector<int> map;
  heddle::grid::detail::mesh_frame frame{};
};

}  // namespace

int main(int argc, char** argv) {
  return bench::dispatch({{"shallow", bench::time_steps<Shallow>},
                          {"basin", bench::time_steps<Basin>},
                          {"tracer", bench::time_steps<Tracer>},
                          {"columns", bench::time_steps<Columns>}},
                         argc, argv);
}
