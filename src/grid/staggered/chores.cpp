#include "grid/staggered/chores.hpp"

#include <cstring>

namespace heddle::grids {
namespace {

using grid::detail::block;

/// Gives `visit` the way to each operand's line, and the bytes in one.
void for_each_line(const block& points, int first_row, int past_row, const auto& visit) {
  const Chore& chore = Chore::of(points);
  const auto bytes = static_cast<std::size_t>((points.end - points.begin) * chore.value_size);
  for (int j = first_row; j < past_row; ++j) {
    for (int k = points.first_level; k < points.past_level; ++k) {
      const auto line_of = [&](int operand) {
        const grid::detail::rows& of = points.operands[operand];
        return of.row(j) + (k * of.level_pitch) + (points.begin * chore.value_size);
      };
      visit(line_of, bytes);
    }
  }
}

/// One value in each of the rows, which is all that most stencils need.
template <std::ptrdiff_t Size>
void copy_column(std::span<std::byte* const> starts, std::ptrdiff_t from, std::ptrdiff_t to) {
  for (std::byte* const start : starts) {
    std::memcpy(start + to, start + from, Size);
  }
}

}  // namespace

void copy_rows(const block& points, int first_row, int past_row) {
  for_each_line(points, first_row, past_row, [](auto line_of, std::size_t bytes) {
    std::memcpy(line_of(1), line_of(0), bytes);
  });
}

void clear_rows(const block& points, int first_row, int past_row) {
  for_each_line(points, first_row, past_row,
                [](auto line_of, std::size_t bytes) { std::memset(line_of(0), 0, bytes); });
}

void fold_rows(const block& points, int first_row, int past_row) {
  Accumulator& total = *Chore::of(points).total;
  for_each_line(points, first_row, past_row, [&](auto line_of, std::size_t bytes) {
    total.add({reinterpret_cast<const double*>(line_of(0)), bytes / sizeof(double)});
  });
}

/// It goes outwards, since a margin may be longer than the row.
template <std::ptrdiff_t Size>
void wrap_rows(const block& points, int first_row, int past_row) {
  const Chore chore = Chore::of(points);
  const grid::detail::rows rows = *points.operands;
  const std::span<std::byte* const> starts(rows.starts + first_row, rows.starts + past_row);
  const std::ptrdiff_t length = points.end * Size;
  for (std::ptrdiff_t k = points.first_level; k < points.past_level; ++k) {
    const std::ptrdiff_t level = k * rows.level_pitch;
    for (std::ptrdiff_t i = -1; i >= -chore.margins.west; --i) {
      copy_column<Size>(starts, level + (i * Size) + length, level + (i * Size));
    }
    for (std::ptrdiff_t i = 0; i < chore.margins.east; ++i) {
      copy_column<Size>(starts, level + (i * Size), level + (i * Size) + length);
    }
  }
}

template void wrap_rows<4>(const block& points, int first_row, int past_row);
template void wrap_rows<8>(const block& points, int first_row, int past_row);

}  // namespace heddle::grids
