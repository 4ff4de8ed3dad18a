// The library's own loops over rows, which a sweep runs among the kernels'.
#pragma once

#include "grid/accumulator.hpp"
#include "grid/calls.hpp"

namespace heddle::grids {

/// What such a loop has in place of a kernel's scalars.
struct Chore {
  static const Chore& of(const grid::detail::block& points) noexcept {
    return *reinterpret_cast<const Chore*>(points.scalars);
  }

  std::ptrdiff_t value_size;
  Accumulator* total = nullptr;  // For folding.
  Reach margins{};               // For wrapping.
};

/// From the first operand to the second.
void copy_rows(const grid::detail::block& points, int first_row, int past_row);
void clear_rows(const grid::detail::block& points, int first_row, int past_row);
void fold_rows(const grid::detail::block& points, int first_row, int past_row);

/// Fills the margins of periodic rows from their other ends. It is for values of 4 or 8 bytes.
template <std::ptrdiff_t Size>
void wrap_rows(const grid::detail::block& points, int first_row, int past_row);

}  // namespace heddle::grids
