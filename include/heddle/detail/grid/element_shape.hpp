// A finite element on the unit cube, as products of Lagrange polynomials along its three axes.
#pragma once

#include <cstdint>
#include <heddle/detail/grid/compilers.hpp>

namespace heddle::grid::detail {

enum class space_family : std::uint8_t { w0, w1, w2, w2v, w3, wtheta };

/// The nodes along one axis. Continuous ones include both ends, and so number one more.
struct line_element {
  int nodes;
  bool is_continuous;

  [[nodiscard]] HEDDLE_ANYWHERE constexpr double node(int at) const {
    return is_continuous ? at / (nodes - 1.0) : (at + 0.5) / nodes;
  }

  /// The polynomial that is 1 at node `at` and 0 at the others, less its factor for `left_out`.
  [[nodiscard]] HEDDLE_ANYWHERE constexpr double value(int at, double x, int left_out = -1) const {
    double product = 1;
    for (int other = 0; other < nodes; ++other) {
      if (other != at && other != left_out) {
        product *= (x - node(other)) / (node(at) - node(other));
      }
    }
    return product;
  }

  [[nodiscard]] HEDDLE_ANYWHERE constexpr double slope(int at, double x) const {
    double sum = 0;
    for (int other = 0; other < nodes; ++other) {
      sum += other != at ? value(at, x, other) / (node(at) - node(other)) : 0;
    }
    return sum;
  }
};

struct element_dof {
  int component;  // The axis along which its function points. A scalar counts as vertical.
  int node[3];
};

/// Dofs are numbered by component, and then by node with x fastest.
struct element_shape {
  space_family family;
  int order;

  [[nodiscard]] HEDDLE_ANYWHERE constexpr bool is_vector() const {
    return first_component() == 0 || family == space_family::w2v;
  }

  [[nodiscard]] HEDDLE_ANYWHERE constexpr int first_component() const {
    return family == space_family::w1 || family == space_family::w2 ? 0 : 2;
  }

  /// Whether neighbouring columns share dofs.
  [[nodiscard]] HEDDLE_ANYWHERE constexpr bool is_continuous() const {
    return family <= space_family::w2;
  }

  [[nodiscard]] HEDDLE_ANYWHERE constexpr line_element line(int component, int axis) const {
    bool joins = axis == component;
    if (family == space_family::w0 || family == space_family::w3) {
      joins = family == space_family::w0;
    } else if (family == space_family::w1) {
      joins = !joins;
    }
    return {order + (joins ? 2 : 1), joins};
  }

  [[nodiscard]] HEDDLE_ANYWHERE constexpr int dofs_in_component() const {
    return line(2, 0).nodes * line(2, 1).nodes * line(2, 2).nodes;
  }

  [[nodiscard]] HEDDLE_ANYWHERE constexpr int dofs() const {
    return (3 - first_component()) * dofs_in_component();
  }

  [[nodiscard]] HEDDLE_ANYWHERE constexpr element_dof dof(int number) const {
    const int component = first_component() + (number / dofs_in_component());
    const int rest = number % dofs_in_component();
    const int nx = line(component, 0).nodes;
    const int ny = line(component, 1).nodes;
    return {component, {rest % nx, rest / nx % ny, rest / (nx * ny)}};
  }

  friend constexpr bool operator==(const element_shape&, const element_shape&) = default;
};

}  // namespace heddle::grid::detail
