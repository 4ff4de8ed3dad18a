// Which points a staggered grid has, and which of them are this rank's.
#pragma once

#include <algorithm>
#include <array>
#include <heddle/array/layout.hpp>
#include <heddle/grid/staggered_grid.hpp>
#include <vector>

#include "grid/calls.hpp"

namespace heddle::grids {

using PointKind = grid::detail::point_kind;

struct Range {
  [[nodiscard]] int size() const noexcept { return std::max(end - begin, 0); }
  [[nodiscard]] Range grown(int down, int up) const noexcept { return {begin - down, end + up}; }
  [[nodiscard]] Range shifted(int by) const noexcept { return {begin + by, end + by}; }
  [[nodiscard]] bool holds(Range other) const noexcept {
    return begin <= other.begin && other.end <= end;
  }
  friend Range operator&(Range one, Range other) noexcept {
    return {std::max(one.begin, other.begin), std::min(one.end, other.end)};
  }

  int begin = 0;
  int end = 0;
};

struct Rectangle {
  [[nodiscard]] bool is_empty() const noexcept { return x.size() == 0 || y.size() == 0; }
  [[nodiscard]] bool holds(const Rectangle& other) const noexcept {
    return x.holds(other.x) && y.holds(other.y);
  }
  [[nodiscard]] Rectangle grown(const Reach& by) const noexcept {
    return {x.grown(by.west, by.east), y.grown(by.south, by.north)};
  }
  friend Rectangle operator&(const Rectangle& one, const Rectangle& other) noexcept {
    return {one.x & other.x, one.y & other.y};
  }

  Range x;
  Range y;
};

/// A set of the three parts of the plane. A periodic axis goes on for ever, all of it internal.
using Parts = unsigned;
inline constexpr Parts core = 1;    // The internal points.
inline constexpr Parts rim = 2;     // The external ones.
inline constexpr Parts beyond = 4;  // Where there are none, and a stencil reads zeros.

/// Without its levels, since a tile always has all of them.
inline Reach flat(const Reach& around) noexcept {
  return {around.west, around.east, around.south, around.north};
}

inline int depth_of(const Reach& around) noexcept {
  return std::max({around.west, around.east, around.south, around.north});
}

struct GridAxis {
  [[nodiscard]] Range internal(bool is_on_face) const noexcept;
  [[nodiscard]] Range whole(bool is_on_face) const noexcept;
  /// The indices that an array has, which are those of the T points.
  [[nodiscard]] Range stored() const noexcept { return {-rim_depth, cells + rim_depth}; }
  /// Whether anything lies past the ends of a rank's part.
  [[nodiscard]] bool has_halos() const noexcept { return is_periodic || nodes > 1; }
  [[nodiscard]] int longest_part() const noexcept { return (stored().size() + nodes - 1) / nodes; }

  int cells;
  bool is_periodic;
  int rim_depth;       // Zero if it is periodic.
  bool faces_are_low;  // Whether a cell's index is also that of its face to the west or south.
  int nodes = 1;
  Range owned{};
};

class Geometry {
 public:
  /// Throws `heddle::error` for a shape that makes no sense.
  Geometry(const grid::grid_shape& its_shape, const node_grid& all);

  [[nodiscard]] Rectangle owned() const noexcept { return {x.owned, y.owned}; }
  /// The points that a field has.
  [[nodiscard]] Rectangle indices(PointKind kind) const noexcept;
  [[nodiscard]] int levels(PointKind kind) const noexcept {
    return kind.is_layered ? shape.levels : 1;
  }

  [[nodiscard]] Parts all_points() const noexcept { return is_closed() ? core | rim : core; }
  [[nodiscard]] Parts parts_of(grid::over region) const noexcept;
  /// Some may be empty. The parts must touch each other.
  [[nodiscard]] std::array<Rectangle, 4> rectangles(Parts parts, PointKind kind) const noexcept;
  /// The parts of a field that a kernel reads.
  [[nodiscard]] Parts touched(Parts visited, PointKind kernel, const Reach& around,
                              PointKind field) const noexcept;
  /// Without the directions in which no rank has a halo.
  [[nodiscard]] Reach in_halos(const Reach& around) const noexcept;

  /// For a block whose (0, 0) is this point. It has no row of zeros.
  [[nodiscard]] grid::detail::frame frame_at(int i, int j) const noexcept;
  /// Of arrays whose dimensions are y, the level and x.
  [[nodiscard]] layout layout_of(PointKind kind) const;

  const grid::grid_shape shape;
  GridAxis x;
  GridAxis y;

 private:
  [[nodiscard]] bool is_closed() const noexcept { return !x.is_periodic || !y.is_periodic; }
  [[nodiscard]] Rectangle within(Parts outermost, PointKind kind) const noexcept;

  node_grid nodes_;  // By y, and then by x.
};

}  // namespace heddle::grids
