// Who sends what to whom. Each rank works out its own share, with no communication.
#pragma once

#include <functional>
#include <heddle/array/distributed_array.hpp>
#include <vector>

#include "array/exchange.hpp"
#include "array/layout.hpp"
#include "array/selection.hpp"

namespace heddle::arrays {

/// `widths` has an entry for each dimension, and fits the storage.
Plan plan_halos(const Layout& layout, const Storage& storage, const halos& widths, corners which);

/// One side of a copy.
struct Spread {
  const Grid* grid;
  const Storage* storage;                            // This rank's.
  std::function<Region(int node)> region;            // What a node gives, or takes.
  std::function<bool(int node, int rank)> supplies;  // As `Layout::supplies`.
};

/// The owned elements of `part`.
Spread spread_of(const Layout& layout, const Storage& storage, box part);

/// An element goes to its index plus `shift`. The grids share a context.
Plan plan_copy(const Spread& from, const Spread& to, const std::vector<std::int64_t>& shift);

}  // namespace heddle::arrays
