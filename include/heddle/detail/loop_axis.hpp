// One loop index, with bounds of any two integer types.
#pragma once

#include <concepts>
#include <cstdint>
#include <heddle/detail/config.hpp>
#include <type_traits>
#include <utility>

namespace heddle::detail {

[[noreturn]] HEDDLE_API void reject_loop(const char* cause);

template <std::integral Index>
struct loop_axis {
  Index first;
  std::uint64_t count;

  [[nodiscard]] Index at(std::uint64_t step) const noexcept {
    return static_cast<Index>(static_cast<std::uint64_t>(first) + step);
  }
};

/// The index has the bounds' common type, as in `for (auto i = begin + 0 * end; ...)`.
template <std::integral Begin, std::integral End>
auto make_axis(Begin begin, End end) {
  using index = std::common_type_t<decltype(+begin), decltype(+end)>;
  if (!std::cmp_less(+begin, +end)) {
    return loop_axis<index>{.first = 0, .count = 0};
  }
  if (!std::in_range<index>(+begin)) {
    reject_loop("it starts below zero, but its end is unsigned; make both bounds signed");
  }
  const std::uint64_t count = static_cast<std::uint64_t>(end) - static_cast<std::uint64_t>(begin);
  return loop_axis<index>{.first = static_cast<index>(begin), .count = count};
}

inline std::uint64_t nest_size(std::uint64_t outer, std::uint64_t inner) {
  std::uint64_t product = 0;
  if (__builtin_mul_overflow(outer, inner, &product)) {
    reject_loop("it has 2^64 iterations or more");
  }
  return product;
}

}  // namespace heddle::detail
