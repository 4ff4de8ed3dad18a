// Parallel loops with no grain size to choose. Bounds are half-open, of any integer types.
#pragma once

#include <concepts>
#include <cstdint>
#include <heddle/detail/for_steps.hpp>
#include <heddle/detail/loop_axis.hpp>
#include <heddle/detail/reduce_steps.hpp>
#include <type_traits>
#include <utility>

namespace heddle {

/// Calls `body(i)` for each i in [begin, end). Iterations must not depend on each other.
/// If some throw, the exception of the first of them is rethrown.
template <class Body>
[[gnu::always_inline]] inline void parallel_for(std::integral auto begin, std::integral auto end,
                                                const Body& body) {
  const auto axis = detail::make_axis(begin, end);
  detail::check_body<Body>(axis);
  detail::run_nest<false>(1, axis, [&](std::uint64_t /*line*/) { return detail::line_of(body); });
}

/// Calls `body(i, j)`. As in nested `for` loops, j varies fastest.
template <class Body>
[[gnu::always_inline]] inline void parallel_for(std::integral auto i_begin,
                                                std::integral auto i_end,
                                                std::integral auto j_begin,
                                                std::integral auto j_end, const Body& body) {
  const auto outer = detail::make_axis(i_begin, i_end);
  const auto inner = detail::make_axis(j_begin, j_end);
  detail::check_body<Body>(outer, inner);
  detail::run_nest(outer.count, inner, [outer, call = detail::held(body)](std::uint64_t line) {
    return detail::line_of(call, outer.at(line));
  });
}

/// Calls `body(i, j, k)`. As in nested `for` loops, k varies fastest.
template <class Body>
[[gnu::always_inline]] inline void parallel_for(std::integral auto i_begin,
                                                std::integral auto i_end,
                                                std::integral auto j_begin,
                                                std::integral auto j_end,
                                                std::integral auto k_begin,
                                                std::integral auto k_end, const Body& body) {
  const auto outer = detail::make_axis(i_begin, i_end);
  const auto middle = detail::make_axis(j_begin, j_end);
  const std::uint64_t lines = detail::nest_size(outer.count, middle.count);
  const auto inner = detail::make_axis(k_begin, k_end);
  detail::check_body<Body>(outer, middle, inner);
  detail::run_nest(lines, inner, [&](std::uint64_t line) {
    const auto i = outer.at(line / middle.count);
    const auto j = middle.at(line % middle.count);
    return detail::line_of(body, i, j);
  });
}

/// Returns `initial` combined with `map(i)` for each i in [begin, end), in order. `op` must be
/// associative. The grouping depends only on the range, so the result has the same bits at any
/// worker count.
template <class T, class Map, class Op>
[[nodiscard, gnu::always_inline]] inline T parallel_reduce(std::integral auto begin,
                                                           std::integral auto end, T initial,
                                                           const Map& map, const Op& op) {
  const auto axis = detail::make_axis(begin, end);
  using index = decltype(axis.first);
  using mapped = std::remove_cvref_t<std::invoke_result_t<const Map&, index>>;
  static_assert(!std::is_integral_v<T> || !std::is_floating_point_v<mapped>,
                "heddle: parallel_reduce's result has the type of its initial value, which would "
                "truncate these terms. Write 0.0, not 0.");
  if (axis.count == 0) {
    return initial;
  }
  detail::reduce_steps<T, index, Map, Op> steps(axis, map, op);
  const std::uint64_t leaves = steps.leaf_count();
  return detail::run_loop(leaves, std::move(steps)).fold_into(std::move(initial));
}

}  // namespace heddle
