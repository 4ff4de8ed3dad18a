// The Galerkin projection of a function into a continuous space. The mass matrix is never stored:
// conjugate gradients need only its action, which a kernel computes column by column.
#pragma once

#include <cmath>
#include <heddle/grid.hpp>

namespace galerkin {

using namespace heddle::grid;

HEDDLE_KERNEL double target(vector3 at) {
  return std::sin(3 * at.x) * std::cos(2 * at.y) + (at.z * at.z * at.z);
}

template <int Order>
using Field = field<w0<Order>>;
template <int Order>
using Column = column<Field<Order>>;

/// It has one point more on each axis than the functions have degrees.
template <int Order, int More = 0>
using Basis = basis<w0<Order>, gauss<Order + 2 + More>>;

// The kernels.

template <int Order>
HEDDLE_KERNEL void load_and_diagonal(increments<Column<Order>> load,
                                     increments<Column<Order>> diagonal, cell here) {
  static constexpr Basis<Order> rule{};
  for (int k = 0; k < here.layers(); ++k) {
    for (int point = 0; point < rule.size; ++point) {
      const vector3 at = rule.points[point];
      const double volume = rule.weights[point] * here.jacobian_at(at, k).determinant();
      const double value = target(here.position(at, k));
      for (int dof = 0; dof < w0<Order>::dofs; ++dof) {
        load(dof, k) += volume * rule.values[point][dof] * value;
        diagonal(dof, k) += volume * rule.values[point][dof] * rule.values[point][dof];
      }
    }
  }
}

template <int Order>
HEDDLE_KERNEL void mass_action(increments<Column<Order>> result, reads<Column<Order>> x,
                               cell here) {
  static constexpr Basis<Order> rule{};
  constexpr int dofs = w0<Order>::dofs;
  for (int k = 0; k < here.layers(); ++k) {
    double sums[dofs]{};
    for (int point = 0; point < rule.size; ++point) {
      double value = 0;
      for (int dof = 0; dof < dofs; ++dof) {
        value += rule.values[point][dof] * x(dof, k);
      }
      value *= rule.weights[point] * here.jacobian_at(rule.points[point], k).determinant();
      for (int dof = 0; dof < dofs; ++dof) {
        sums[dof] += rule.values[point][dof] * value;
      }
    }
    for (int dof = 0; dof < dofs; ++dof) {
      result(dof, k) += sums[dof];
    }
  }
}

/// With a finer rule, since the error is unusually small at the points of the first.
template <int Order>
HEDDLE_KERNEL void squared_error(sum total, reads<Column<Order>> x, cell here) {
  static constexpr Basis<Order, 1> rule{};
  for (int k = 0; k < here.layers(); ++k) {
    for (int point = 0; point < rule.size; ++point) {
      const vector3 at = rule.points[point];
      double error = -target(here.position(at, k));
      for (int dof = 0; dof < w0<Order>::dofs; ++dof) {
        error += rule.values[point][dof] * x(dof, k);
      }
      total += rule.weights[point] * here.jacobian_at(at, k).determinant() * error * error;
    }
  }
}

// The algorithm.

template <int Order>
struct Projection {
  explicit Projection(const mesh& its_mesh) : on(its_mesh) {
    invoke(kernel<load_and_diagonal<Order>>(residual, diagonal),
           divide(direction, residual, diagonal), inner_product(energy, residual, direction));
    first_energy = energy;
  }

  /// One step of conjugate gradients, preconditioned by the diagonal.
  void iterate() {
    double curvature = 0;
    invoke(set(work, 0), kernel<mass_action<Order>>(work, direction),
           inner_product(curvature, direction, work));
    const double length = energy / curvature;
    const double old_energy = std::exchange(energy, 0);
    invoke(axpy(solution, length, direction), axpy(residual, -length, work),
           divide(work, residual, diagonal), inner_product(energy, residual, work));
    invoke(combine(direction, 1, work, energy / old_energy, direction));
  }

  [[nodiscard]] double relative_residual() const { return std::sqrt(energy / first_energy); }

  [[nodiscard]] double error() const {
    double total = 0;
    invoke(kernel<squared_error<Order>>(total, solution));
    return std::sqrt(total);
  }

  mesh on;
  Field<Order> solution{on, "projection"}, residual{on, "residual"}, diagonal{on, "diagonal"};
  Field<Order> direction{on, "direction"}, work{on, "work"};
  double energy = 0;
  double first_energy = 0;
};

}  // namespace galerkin
