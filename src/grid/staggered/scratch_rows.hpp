#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "grid/staggered/batch.hpp"

namespace heddle::grids {

/// The positions of a sweep are `first`, `first + stride` and so on, below `height`. At each, a
/// step runs `stride` rows that lie its extent to the north.
struct Progress {
  int first;
  int stride;
  int height;
};

/// It counts in cache lines.
struct ScratchBuffer {
  std::uint32_t row_lines = 0;     // With every level. Zero if the buffer is not scratch.
  std::uint32_t* row_0 = nullptr;  // Receives the place of each row.
};

/// Gives each row of each scratch buffer a place, and returns the lines that they need in all. A
/// new row takes the place that fell free last, which is still in the nearest cache.
std::size_t place_rows(const Batch& batch, Progress sweep, std::span<const ScratchBuffer> buffers);

}  // namespace heddle::grids
