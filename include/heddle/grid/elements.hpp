// Function spaces on a mesh, their basis functions, and quadrature. All are on the unit cube.
#pragma once

#include <heddle/detail/grid/element_shape.hpp>
#include <heddle/detail/grid/gauss_points.hpp>
#include <heddle/grid/mesh.hpp>

namespace heddle::grid {

struct vector3 {
  double x = 0;
  double y = 0;
  double z = 0;

  HEDDLE_ANYWHERE constexpr double operator[](int axis) const {
    return axis == 0 ? x : (axis == 1 ? y : z);
  }
  HEDDLE_ANYWHERE friend constexpr vector3 operator+(vector3 a, vector3 b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  HEDDLE_ANYWHERE friend constexpr vector3 operator-(vector3 a, vector3 b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
  }
  HEDDLE_ANYWHERE friend constexpr vector3 operator*(double factor, vector3 a) {
    return {factor * a.x, factor * a.y, factor * a.z};
  }
  HEDDLE_ANYWHERE friend constexpr double dot(vector3 a, vector3 b) {
    return (a.x * b.x) + (a.y * b.y) + (a.z * b.z);
  }
  HEDDLE_ANYWHERE friend constexpr vector3 cross_product(vector3 a, vector3 b) {
    return {(a.y * b.z) - (a.z * b.y), (a.z * b.x) - (a.x * b.z), (a.x * b.y) - (a.y * b.x)};
  }
};

namespace detail {

template <space_family Family, int Order>
struct function_space {
  static_assert(Order >= 0 && Order <= 4, "heddle: a function space's order is from 0 to 4");

  using domain_type = mesh;
  static constexpr element_shape kind{Family, Order};

  /// In one cell of one layer.
  static constexpr int dofs = kind.dofs();

  /// Where a dof's function is 1.
  HEDDLE_ANYWHERE static constexpr vector3 node(int dof) {
    return {node_along(dof, 0), node_along(dof, 1), node_along(dof, 2)};
  }

  /// In a vector space, the axis along which a dof's function points.
  HEDDLE_ANYWHERE static constexpr int component(int dof) { return shape().dof(dof).component; }

  /// In a vector space, that of its one component.
  HEDDLE_ANYWHERE static constexpr double value(int dof, vector3 at) {
    return factor(dof, 0, at.x) * factor(dof, 1, at.y) * factor(dof, 2, at.z);
  }

  HEDDLE_ANYWHERE static constexpr vector3 gradient(int dof, vector3 at) {
    const vector3 values{factor(dof, 0, at.x), factor(dof, 1, at.y), factor(dof, 2, at.z)};
    return {slope(dof, 0, at.x) * values.y * values.z, values.x * slope(dof, 1, at.y) * values.z,
            values.x * values.y * slope(dof, 2, at.z)};
  }

 private:
  HEDDLE_ANYWHERE static constexpr element_shape shape() { return {Family, Order}; }

  HEDDLE_ANYWHERE static constexpr double node_along(int dof, int axis) {
    return shape().line(component(dof), axis).node(shape().dof(dof).node[axis]);
  }
  HEDDLE_ANYWHERE static constexpr double factor(int dof, int axis, double at) {
    return shape().line(component(dof), axis).value(shape().dof(dof).node[axis], at);
  }
  HEDDLE_ANYWHERE static constexpr double slope(int dof, int axis, double at) {
    return shape().line(component(dof), axis).slope(shape().dof(dof).node[axis], at);
  }
};

}  // namespace detail

/// Continuous scalars, of degree `Order + 1`.
template <int Order = 0>
struct w0 : detail::function_space<detail::space_family::w0, Order> {};
/// Vectors whose tangential components are continuous.
template <int Order = 0>
struct w1 : detail::function_space<detail::space_family::w1, Order> {};
/// Vectors whose normal components are continuous.
template <int Order = 0>
struct w2 : detail::function_space<detail::space_family::w2, Order> {};
/// The vertical part of `w2`.
template <int Order = 0>
struct w2v : detail::function_space<detail::space_family::w2v, Order> {};
/// Discontinuous scalars, of degree `Order`.
template <int Order = 0>
struct w3 : detail::function_space<detail::space_family::w3, Order> {};
/// Scalars that are continuous only up a column.
template <int Order = 0>
struct wtheta : detail::function_space<detail::space_family::wtheta, Order> {};

namespace detail {

template <int N>
struct gauss_table {
  static_assert(N >= 1 && N <= 16, "heddle: a rule has from 1 to 16 points along each axis");

  static constexpr int points_on_axis = N;
  static constexpr int size = N * N * N;

  /// With x fastest.
  vector3 points[size]{};
  double weights[size]{};

  HEDDLE_ANYWHERE constexpr gauss_table() {
    double node[N]{};
    double weight[N]{};
    detail::find_gauss_points(N, node, weight);
    for (int at = 0; at < size; ++at) {
      points[at] = {node[at % N], node[at / N % N], node[at / (N * N)]};
      weights[at] = weight[at % N] * weight[at / N % N] * weight[at / (N * N)];
    }
  }
};

template <class Space, class Rule>
struct basis_table : Rule {
  double values[Rule::size][Space::dofs]{};
  vector3 gradients[Rule::size][Space::dofs]{};

  HEDDLE_ANYWHERE constexpr basis_table() : Rule{} {
    for (int dof = 0; dof < Space::dofs; ++dof) {
      add_function(dof);
    }
  }

 private:
  static constexpr int side = Rule::points_on_axis;

  /// From its factors along each axis, which keeps within compilers' limits for constants.
  HEDDLE_ANYWHERE constexpr void add_function(int dof) {
    constexpr detail::element_shape element = Space::kind;
    const detail::element_dof function = element.dof(dof);
    double value[3][side]{};
    double slope[3][side]{};
    for (int axis = 0; axis < 3; ++axis) {
      const detail::line_element line = element.line(function.component, axis);
      for (int at = 0; at < side; ++at) {
        value[axis][at] = line.value(function.node[axis], this->points[at].x);
        slope[axis][at] = line.slope(function.node[axis], this->points[at].x);
      }
    }
    for (int point = 0; point < Rule::size; ++point) {
      const int i = point % side;
      const int j = point / side % side;
      const int k = point / (side * side);
      values[point][dof] = value[0][i] * value[1][j] * value[2][k];
      gradients[point][dof] = {slope[0][i] * value[1][j] * value[2][k],
                               value[0][i] * slope[1][j] * value[2][k],
                               value[0][i] * value[1][j] * slope[2][k]};
    }
  }
};

}  // namespace detail

// On a GPU, nvcc 13 fills `static constexpr T table;` with zeros, but gets `table{}` right. A
// member with no initialiser makes the first form an error.

/// Gauss's rule with `N` points along each axis, which is exact to degree 2N - 1 in each. It has
/// `size`, `points` and `weights`.
template <int N>
struct gauss : detail::gauss_table<N> {
  char put_braces_after_the_name;
};

/// A rule, with a space's `values` and `gradients` at its points. In the kernel, write
/// `static constexpr basis<Space, Rule> table{};`.
template <class Space, class Rule>
struct basis : detail::basis_table<Space, Rule> {
  char put_braces_after_the_name;
};

}  // namespace heddle::grid
