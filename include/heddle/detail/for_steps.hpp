// The steps of `parallel_for`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <heddle/detail/loop_axis.hpp>
#include <heddle/detail/loop_work.hpp>
#include <type_traits>

namespace heddle::detail {

template <class Body, class... Indices>
constexpr void check_body(const loop_axis<Indices>&... /*axes*/) {
  static_assert(std::is_invocable_v<const Body&, Indices...>,
                "heddle: a loop's body must take one index for each pair of bounds, and must not "
                "be a mutable lambda, since workers share it");
}

template <class Body>
concept cheap_to_copy = std::is_trivially_copy_constructible_v<Body> &&
                        std::is_trivially_destructible_v<Body> && sizeof(Body) <= 128;

/// A copy keeps what the body captured by value in registers, since the compiler can then see that
/// the loop's stores do not change it.
template <class Body>
auto held(const Body& body) {
  if constexpr (cheap_to_copy<Body>) {
    return body;
  } else {
    return [whole = &body](auto&&... indices) -> decltype(auto) { return (*whole)(indices...); };
  }
}

/// The body with its outer indices fixed.
auto line_of(const auto& body, auto... outer) {
  return [call = held(body), outer...](auto inner) { call(outer..., inner); };
}

/// GCC at -O2 vectorises only loops that need neither a remainder nor an alias check. A round
/// length removes the one, and the promise that iterations are independent removes the other.
template <class Index, class Body>
[[gnu::always_inline]] inline void run_strip(Index first, std::uint64_t length, const Body& body) {
#ifndef __clang__
#pragma GCC ivdep
#pragma GCC unroll 4
#endif
  for (Index offset = 0; offset < static_cast<Index>(length); ++offset) {
    body(static_cast<Index>(first + offset));
  }
}

template <class Index, class Body>
[[gnu::always_inline]] inline void run_whole_line(loop_axis<Index> axis, const Body& body) {
  const std::uint64_t round = axis.count & ~std::uint64_t{15};
  run_strip(axis.first, round, body);
  run_strip(axis.at(round), axis.count - round, body);
}

/// Calls `body` for a prefix of `range`, and returns where it ended: early if a worker starves.
template <class Index, class Body>
std::uint64_t run_line(loop_axis<Index> axis, step_range range, demand others, const Body& body) {
  std::uint64_t step = range.begin;
  while (range.end - step >= strip_length) {
    run_strip(axis.at(step), strip_length, body);
    step += strip_length;
    if (others.unmet()) {
      return step;
    }
  }
  while (step < range.end) {
    body(axis.at(step));
    ++step;
    if (others.unmet()) {
      break;
    }
  }
  return step;
}

/// A nest of loops, flattened. `line_body(n)` gives the body for the n-th run of the inner loop.
template <class Index, class LineBody, bool ByLines>
struct for_steps {
  static constexpr std::uint64_t many_lines = 8;
  static constexpr std::uint64_t longest_whole_line = 1U << 16U;

  loop_axis<Index> inner;
  const LineBody* line_body;

  /// In a piece of many lines, a worker that starves can wait for the end of one.
  [[nodiscard]] std::uint64_t run(step_range range, demand others) const {
    if constexpr (ByLines) {
      if (inner.count <= longest_whole_line &&
          range.end - range.begin >= many_lines * inner.count) {
        return run_by_lines(range, others);
      }
    }
    return run_by_strips(range, others);
  }

  [[nodiscard]] std::uint64_t run_by_lines(step_range range, demand others) const {
    std::uint64_t line = (range.begin + inner.count - 1) / inner.count;
    std::uint64_t step = line * inner.count;
    if (range.begin < step) {
      if (const std::uint64_t reached = run_by_strips({range.begin, step}, others);
          reached < step) {
        return reached;
      }
    }
    const std::uint64_t last_line = range.end / inner.count;
    line = run_whole_lines({line, last_line}, others);
    step = line * inner.count;
    return line == last_line && step < range.end ? run_by_strips({step, range.end}, others) : step;
  }

  /// Apart, and with copies, so that the compiler works out once what the lines have in common.
  [[nodiscard, gnu::noinline]] std::uint64_t run_whole_lines(step_range lines,
                                                             demand others) const {
    const loop_axis<Index> axis = inner;
    const LineBody body_of = *line_body;
    std::uint64_t line = lines.begin;
    do {
      run_whole_line(axis, body_of(line++));
    } while (line < lines.end && !others.unmet());
    return line;
  }

  [[nodiscard]] std::uint64_t run_by_strips(step_range range, demand others) const {
    std::uint64_t line = range.begin / inner.count;
    std::uint64_t step = range.begin;
    while (true) {
      const std::uint64_t start = line * inner.count;
      const step_range part{.begin = step - start, .end = std::min(inner.count, range.end - start)};
      const std::uint64_t reached = run_line(inner, part, others, (*line_body)(line));
      step = start + reached;
      if (step == range.end || reached != inner.count || others.unmet()) {
        return step;
      }
      ++line;
    }
  }

  [[nodiscard]] for_steps fresh() const { return *this; }
  void join(const for_steps& /*later*/) {}
};

template <bool ByLines = true, class Index, class LineBody>
[[gnu::always_inline]] inline void run_nest(std::uint64_t lines, loop_axis<Index> inner,
                                            const LineBody& line_body) {
  const std::uint64_t count = nest_size(lines, inner.count);
  if (count != 0) {
    run_loop(count, for_steps<Index, LineBody, ByLines>{.inner = inner, .line_body = &line_body});
  }
}

}  // namespace heddle::detail
