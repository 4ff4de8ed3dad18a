// The loops that are compiled for each kernel of points, grid columns or dofs.
#pragma once

#include <heddle/detail/grid/cursors.hpp>
#include <utility>

// A kernel that cannot be vectorised is no fault.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

namespace heddle::grid::detail {

template <auto Function, class List, class Numbers>
struct row_loops;

template <auto Function, class... P, std::size_t... N>
struct row_loops<Function, parameter_list<P...>, std::index_sequence<N...>> {
  using list = parameter_list<P...>;
  static constexpr int lanes = list::all.lanes;
  static constexpr bool has_levels = list::all.has_levels;
  static constexpr bool is_on_x_face = list::all.lead.kind.is_on_x_face;
  static constexpr bool is_on_y_face = list::all.lead.kind.is_on_y_face;
  template <std::size_t At>
  static constexpr std::size_t rows_at = list::all.slots[At].rows;
  template <std::size_t At>
  static constexpr std::size_t scalar_at = list::all.slots[At].scalar;

  [[gnu::flatten]] HEDDLE_INLINE static void at_point(std::ptrdiff_t i, cursor<P>&... cursors) {
    Function(cursors.enter(i)...);
    (cursors.leave(i), ...);
  }

  /// Whole vectors only, in up to three runs: one vector at an unaligned `begin`, the aligned ones,
  /// and one that ends at `end`. Runs may overlap, which is harmless as no kernel reads what it
  /// writes. They share one loop, since each copy of it would cost as much to compile.
  HEDDLE_INLINE static void in_vectors(std::ptrdiff_t begin, std::ptrdiff_t end,
                                       cursor<P>&... cursors) {
    const std::ptrdiff_t last = end - lanes;  // Where the last vector starts.
    std::ptrdiff_t from = begin;              // A run's vectors start from here, and up to `to`.
    std::ptrdiff_t to = begin % lanes == 0 ? last : begin;
    while (true) {
      std::ptrdiff_t first = from;
      do {
        HEDDLE_LANES
        for (int lane = 0; lane < lanes; ++lane) {
          at_point(first + lane, cursors...);
        }
        first += lanes;
      } while (first <= to);
      const bool has_done_last = to == last && (last - from) % lanes == 0;
      if (has_done_last) {
        return;
      }
      const std::ptrdiff_t aligned = (to & -lanes) + lanes;
      from = aligned < last ? aligned : last;
      to = last;
    }
  }

  template <bool IsWide>
  HEDDLE_INLINE static void along_row(std::ptrdiff_t begin, std::ptrdiff_t end,
                                      cursor<P>... cursors) {
    if constexpr (IsWide) {
      in_vectors(begin, end, cursors...);
    } else {
      for (std::ptrdiff_t i = begin; i < end; ++i) {
        at_point(i, cursors...);
      }
    }
  }

  template <bool IsWide, class Rows>
  HEDDLE_INLINE static void in_row(const block_of<Rows>& points, int j, int k) {
    along_row<IsWide>(points.begin, points.end,
                      cursor<P>(row_start<Rows>{points.operands + rows_at<N>,
                                                points.scalars + scalar_at<N>,
                                                points.tile,
                                                j,
                                                k,
                                                {is_on_x_face, is_on_y_face}})...);
  }

  template <bool IsWide>
  [[gnu::always_inline]] static void in_rows(const block& points, int first_row, int past_row) {
    const int first_level = has_levels ? points.first_level : 0;
    const int past_level = has_levels ? points.past_level : 1;
    for (int j = first_row; j < past_row; ++j) {
      for (int k = first_level; k < past_level; ++k) {
        in_row<IsWide>(points, j, k);
      }
    }
  }

  static void narrow(const block& points, int first_row, int past_row) {
    in_rows<false>(points, first_row, past_row);
  }
  [[gnu::flatten]] static void baseline(const block& points, int first_row, int past_row) {
    in_rows<true>(points, first_row, past_row);
  }
  [[gnu::flatten]] HEDDLE_FOR_AVX2 static void avx2(const block& points, int first_row,
                                                    int past_row) {
    in_rows<true>(points, first_row, past_row);
  }
  [[gnu::flatten]] HEDDLE_FOR_AVX512 static void avx512(const block& points, int first_row,
                                                        int past_row) {
    in_rows<true>(points, first_row, past_row);
  }
};

}  // namespace heddle::grid::detail

#ifdef __clang__
#pragma clang diagnostic pop
#endif
