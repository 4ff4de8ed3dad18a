// An Arakawa C grid, and the kinds of point on it.
#pragma once

#include <cstdint>
#include <heddle/detail/grid/kernel_info.hpp>
#include <heddle/grid/domain.hpp>

namespace heddle::grid {

enum class boundary : std::uint8_t { periodic, closed };

/// On a sphere, x and y are degrees of longitude and latitude. Otherwise they are metres.
enum class coordinates : std::uint8_t { cartesian, spherical };

struct grid_shape {
  int nx = 0;  // Cells, as are the next two.
  int ny = 0;
  int levels = 1;
  boundary x_boundary = boundary::periodic;
  boundary y_boundary = boundary::periodic;
  int external_depth = 1;  // How many external points each closed boundary has beyond it.
  stagger offset = stagger::south_west;
  coordinates system = coordinates::cartesian;
  double dx = 1;
  double dy = 1;
  double dz = 1;
  double x0 = 0;  // The centre of the cell (0, 0).
  double y0 = 0;
  double radius = 6'371'000;
};

class HEDDLE_API staggered_grid : public domain {
 public:
  /// Every rank makes it. It is spread over `ranks`, or by default over the whole job.
  explicit staggered_grid(const grid_shape& shape);
  staggered_grid(const grid_shape& shape, const node_grid& ranks);

  [[nodiscard]] const grid_shape& shape() const noexcept;
};

namespace detail {

struct point_kind {
  bool is_on_x_face = false;
  bool is_on_y_face = false;
  bool is_layered = false;

  friend constexpr bool operator==(const point_kind&, const point_kind&) = default;
};

template <bool OnXFace, bool OnYFace, bool IsLayered = false>
struct points {
  using domain_type = staggered_grid;
  using surface = points<OnXFace, OnYFace>;
  static constexpr point_kind kind{OnXFace, OnYFace, IsLayered};
};

}  // namespace detail

// The centres of cells, their faces to the east or west and to the north or south, and their
// corners.
struct t_points : detail::points<false, false> {};
struct u_points : detail::points<true, false> {};
struct v_points : detail::points<false, true> {};
struct f_points : detail::points<true, true> {};

/// The same points on every level.
template <class Points>
struct layered : detail::points<Points::kind.is_on_x_face, Points::kind.is_on_y_face, true> {};

}  // namespace heddle::grid
