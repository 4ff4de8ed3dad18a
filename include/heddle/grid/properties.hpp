// A grid's own properties, as fields for kernels to read.
#pragma once

#include <cstdint>
#include <heddle/grid/field.hpp>

namespace heddle::grid {

/// Lengths are in metres, also on a sphere. The coordinates are as the grid has them.
enum class property : std::uint8_t { dx, dy, area, x, y };

namespace detail {
HEDDLE_API double property_at(const grid_shape& shape, property which, point_kind kind, int i,
                              int j);
HEDDLE_API const char* name_of(property which);
}  // namespace detail

/// A new field with a property of the cell around each of these points.
template <class Points, class T = double>
[[nodiscard]] field<Points, T> property_field(const staggered_grid& on, property which) {
  field<Points, T> made(on, detail::name_of(which));
  made.assign(
      [&](int i, int j) { return detail::property_at(on.shape(), which, Points::kind, i, j); });
  return made;
}

}  // namespace heddle::grid
