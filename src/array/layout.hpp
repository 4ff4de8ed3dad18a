#pragma once

#include <cstdint>
#include <heddle/array/layout.hpp>
#include <optional>
#include <vector>

#include "array/grid.hpp"

namespace heddle::arrays {

/// No extent or halo is larger, so sums of a few indices never overflow.
inline constexpr std::int64_t largest_extent = std::int64_t{1} << 60;

/// One dimension of a layout. Its index i is `i + offset` of the one that was distributed.
struct Axis {
  [[nodiscard]] index_set owned_at(int coordinate) const noexcept;
  [[nodiscard]] int coordinate_of(std::int64_t index) const noexcept;

  std::int64_t extent = 0;
  std::int64_t offset = 0;
  std::optional<std::size_t> grid_dimension{};  // Empty if it is whole.
  bool is_cyclic = false;                       // As declared, even if no node has two runs.

  // Either each node has one interval, or runs are dealt out.
  std::vector<std::int64_t> cuts{};
  std::int64_t run_width = 0;
  std::int64_t period = 0;
};

/// An index set for each dimension, which stands for every combination of their members.
using Region = std::vector<index_set>;

/// What a `layout` is.
struct HEDDLE_API Layout {
  static const Layout& of(const layout& handle) noexcept { return *handle.state_; }
  static layout make(const node_grid& handle, std::vector<Axis> axes);

  [[nodiscard]] const Grid& grid() const noexcept { return Grid::of(nodes); }
  [[nodiscard]] std::vector<std::int64_t> extents() const;

  /// Where a node is along one of the layout's dimensions; 0 for a whole one.
  [[nodiscard]] int coordinate(int node, std::size_t dimension) const noexcept;
  /// Empty for node -1.
  [[nodiscard]] index_set owned(int node, std::size_t dimension) const noexcept;

  /// Whether a rank that needs a node's elements takes them from it, and not from a replica. A rank
  /// uses its own replica, and those outside the grid spread out.
  [[nodiscard]] bool supplies(int node, int rank) const noexcept;

  /// Throws `heddle::error` unless the box is inside. An empty list becomes the whole.
  [[nodiscard]] box checked(const box& part) const;

  node_grid nodes;
  std::vector<Axis> axes;
  std::vector<std::size_t> replicated{};  // The grid's dimensions that no axis uses.
};

}  // namespace heddle::arrays
