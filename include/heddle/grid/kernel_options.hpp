// What may follow the function in `kernel<function, ...>`.
#pragma once

#include <cstdint>

namespace heddle::grid {

/// Which points of a staggered grid a kernel visits. Only closed boundaries have external ones.
enum class over : std::uint8_t { internal, external, all };

/// Where the U, V and F points with a cell's indices lie, seen from its centre.
enum class stagger : std::uint8_t { south_west, north_east };

}  // namespace heddle::grid
