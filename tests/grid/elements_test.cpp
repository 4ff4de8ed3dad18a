// Function spaces, quadrature and the meshes' geometry, against what is known of them.
#include <numbers>

#include "grid/support.hpp"

namespace test {
namespace {

/// By Euler's formula, a sphere of F quadrilaterals has 2 F edges and F + 2 vertices.
TEST(Elements, HaveTheirNumbersOfDofs) {
  const mesh sphere(cubed_sphere{.cells = 2, .layers = 3});
  EXPECT_EQ(field<w0<0>>(sphere, "f").read().values.size(), 26 * 4);
  EXPECT_EQ(field<w0<1>>(sphere, "f").read().values.size(), (26 + 48 + 24) * 7);
  EXPECT_EQ(field<w1<0>>(sphere, "f").read().values.size(), (48 * 4) + (26 * 3));
  EXPECT_EQ(field<w2<0>>(sphere, "f").read().values.size(), (48 * 3) + (24 * 4));
  EXPECT_EQ(field<w2v<0>>(sphere, "f").read().values.size(), 24 * 4);
  EXPECT_EQ(field<w3<1>>(sphere, "f").read().values.size(), 24 * 3 * 8);
  EXPECT_EQ(field<wtheta<0>>(sphere, "f").read().values.size(), 24 * 4);
}

template <int N>
void expect_exact_rule() {
  const gauss<N> rule{};
  double integral = 0;
  for (int point = 0; point < rule.size; ++point) {
    integral += rule.weights[point] * std::pow(rule.points[point].y, (2 * N) - 1);
  }
  EXPECT_NEAR(integral, 0.5 / N, 1e-14);
}

TEST(Elements, GaussRulesAreExactToTheirDegree) {
  expect_exact_rule<1>();
  expect_exact_rule<2>();
  expect_exact_rule<5>();
  expect_exact_rule<16>();
}

TEST(Elements, ABasisHasItsSpacesFunctions) {
  static constexpr basis<w1<1>, gauss<3>> table{};
  for (int point = 0; point < table.size; ++point) {
    for (int dof = 0; dof < w1<1>::dofs; ++dof) {
      const vector3 at = table.points[point];
      const vector3 step{1e-6, -2e-6, 3e-6};
      const double change = w1<1>::value(dof, at + step) - w1<1>::value(dof, at - step);
      EXPECT_EQ(table.values[point][dof], w1<1>::value(dof, at));
      EXPECT_NEAR(2 * dot(table.gradients[point][dof], step), change, 1e-14);
      EXPECT_NEAR(2 * dot(w1<1>::gradient(dof, at), step), change, 1e-14);
    }
  }
}

void add_volume(sum total, reads<column<field<w3<0>>>> /*any*/, cell here) {
  static constexpr gauss<2> rule{};
  for (int k = 0; k < here.layers(); ++k) {
    for (int point = 0; point < rule.size; ++point) {
      total += rule.weights[point] * here.jacobian_at(rule.points[point], k).determinant();
    }
  }
}

double volume_of(const mesh& on) {
  const field<w3<0>> any(on, "any");
  double volume = 0;
  invoke(kernel<add_volume>(volume, any));
  return volume;
}

TEST(Elements, CellsFillTheirMesh) {
  EXPECT_NEAR(volume_of(mesh(periodic_plane{4, 5, 2, 2.0, 3.0, 0.5})), 3, 1e-13);
  const double shell = 4 * std::numbers::pi / 3 * (27 - 8);
  EXPECT_NEAR(volume_of(mesh(cubed_sphere{16, 2, 2.0, 1.0})) / shell, 1, 0.006);
}

/// The field's value at a point of the unit cube, with a vector mapped as its space requires.
template <class Space>
vector3 value_in(const auto& dofs, const cell& shape, vector3 at, int k) {
  std::array<double, 3> sums{};
  for (int dof = 0; dof < Space::dofs; ++dof) {
    sums.at(static_cast<std::size_t>(Space::component(dof))) +=
        Space::value(dof, at) * dofs(dof, k);
  }
  const auto [x, y, z] = shape.jacobian_at(at, k);
  const double per_volume = 1 / shape.jacobian_at(at, k).determinant();
  if constexpr (Space::kind.family == detail::space_family::w1) {
    return per_volume * ((sums[0] * cross_product(y, z)) + (sums[1] * cross_product(z, x)) +
                         (sums[2] * cross_product(x, y)));
  } else if constexpr (Space::kind.is_vector()) {
    return per_volume * ((sums[0] * x) + (sums[1] * y) + (sums[2] * z));
  } else {
    return {0, 0, sums[2]};
  }
}

vector3 on_side(int side, double along) {
  return side < 2 ? vector3{1.0 * side, along, 0.3} : vector3{along, side - 2.0, 0.3};
}

/// Of the part of a field that its space keeps continuous.
template <class Space>
void largest_jump(maximum jump, reads<sides<field<Space>>> f, edge here) {
  const vector3 at = on_side(here.side_of_first, 0.2);
  const auto miss = [&](double along) {
    const vector3 gap =
        here.second.position(on_side(here.side_of_second, along), 1) - here.first.position(at, 1);
    return dot(gap, gap);
  };
  const vector3 same = on_side(here.side_of_second, miss(0.2) < miss(0.8) ? 0.2 : 0.8);
  const vector3 gap =
      value_in<Space>(f.first, here.first, at, 1) - value_in<Space>(f.second, here.second, same, 1);
  const jacobian axes = here.first.jacobian_at(at, 1);
  const vector3 normal =
      cross_product(here.side_of_first < 2 ? axes.along_y : axes.along_x, axes.along_z);
  const vector3 tangential = cross_product(gap, normal);
  const bool keeps_normal = Space::kind.family == detail::space_family::w2;
  const bool keeps_tangent = Space::kind.family == detail::space_family::w1;
  jump.include(keeps_normal
                   ? std::abs(dot(gap, normal))
                   : std::sqrt(keeps_tangent ? dot(tangential, tangential) : dot(gap, gap)));
}

template <class Space>
double jump_in() {
  field<Space> f(mesh(cubed_sphere{.cells = 3, .layers = 2}), "f");
  f.assign([](vector3 at) { return std::sin((40 * at.x) + (70 * at.y * at.z)); });
  double jump = 0;
  invoke(kernel<largest_jump<Space>>(jump, f));
  return jump;
}

TEST(Elements, AreContinuousAcrossEveryEdgeOfTheSphere) {
  EXPECT_LT(jump_in<w0<2>>(), 1e-12);
  EXPECT_LT(jump_in<w1<1>>(), 1e-12);
  EXPECT_LT(jump_in<w2<1>>(), 1e-12);
  EXPECT_GT(jump_in<w3<1>>(), 0.1);
}

}  // namespace
}  // namespace test
