#pragma once

#include <heddle/array/distributed_array.hpp>
#include <memory>
#include <vector>

#include "array/exchange.hpp"
#include "array/layout.hpp"
#include "array/selection.hpp"

namespace heddle::arrays {

/// What a `distributed_array` is.
struct Array {
  /// A halo exchange that is planned once, and runs many times.
  struct Routine {
    halos part;
    corners which;
    std::shared_ptr<Exchange> exchange;
  };

  /// Throws `heddle::error` if the array has been moved from.
  static Array& of(const detail::untyped_array& handle);

  /// A row-major array with no halos, in memory that holds this node's elements.
  HEDDLE_API static detail::untyped_array over(Bytes memory, const layout& shape,
                                               std::size_t element_size);

  [[nodiscard]] const Layout& spread() const noexcept { return Layout::of(shape); }

  layout shape;
  halos widths;  // One for each dimension.
  Storage storage;
  Bytes bytes;  // Transfers share it, so that the array may go first.
  std::vector<Routine> routines{};
};

/// What a node stores: its own indices, and its halos. Empty for node -1.
Region held_by(const Layout& layout, const halos& widths, int node);

}  // namespace heddle::arrays
