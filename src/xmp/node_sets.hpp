// Which nodes a reference means.
#pragma once

#include <heddle/detail/xmp.h>

#include <heddle/array/node_grid.hpp>
#include <string>

#include "array/sections.hpp"

namespace heddle::xmp {

/// The indices that a subscript means, among `extent` of them from `lowest` on. An extent of
/// HEDDLE_XMP_OPEN has no end. Throws `heddle::error`, naming `what`, if any is outside.
[[nodiscard]] arrays::Slice slice_of(const heddle_xmp_subscript& subscript, std::int64_t lowest,
                                     std::int64_t extent, const std::string& what);

/// In a line, in the order of their node array.
[[nodiscard]] node_grid nodes_of(const heddle_xmp_reference& reference);
[[nodiscard]] const node_grid& executing_nodes();

/// The nodes of a collective directive. Empty if the caller is not one of them.
[[nodiscard]] std::optional<node_grid> party_for(const heddle_xmp_reference* on);

}  // namespace heddle::xmp
