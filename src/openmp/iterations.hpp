// The arithmetic of loops. Every compiler's loop variable is carried in 64 bits that wrap.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

namespace heddle::openmp {

/// Iterations by number, from zero.
struct Span {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] bool is_empty() const noexcept { return begin == end; }
};

struct Iterations {
  std::uint64_t first = 0;
  std::uint64_t step = 1;
  std::uint64_t count = 0;
  std::uint64_t bound = 0;  // Ends the last chunk, since one more step might overflow.

  /// From `first` up or down to `bound`, which is left out.
  template <class Value>
  static Iterations until(Value first, Value bound, std::uint64_t step, bool goes_up) noexcept {
    Iterations all{.first = widen(first), .step = step, .count = 0, .bound = widen(bound)};
    if (goes_up ? first < bound : first > bound) {
      const std::uint64_t distance = goes_up ? all.bound - all.first : all.first - all.bound;
      all.count = ((distance - 1) / (goes_up ? step : -step)) + 1;
    }
    return all;
  }

  /// The same with `last` included.
  template <class Value>
  static Iterations through(Value first, Value last, std::int64_t step) noexcept {
    Iterations all{.first = widen(first), .step = widen(step)};
    if (step > 0 ? first <= last : first >= last) {
      const std::uint64_t distance = step > 0 ? widen(last) - all.first : all.first - widen(last);
      all.count = (step == 1 ? distance : distance / (step > 0 ? all.step : -all.step)) + 1;
    }
    all.bound = all.first + (all.count * all.step);
    return all;
  }

  /// The loop variable's value at an iteration, or just past the last.
  [[nodiscard]] std::uint64_t at(std::uint64_t number) const noexcept {
    return number == count ? bound : first + (number * step);
  }

 private:
  static std::uint64_t widen(auto value) noexcept { return static_cast<std::uint64_t>(value); }
};

inline std::uint64_t chunks_in(std::uint64_t count, std::uint64_t chunk) noexcept {
  return count == 0 ? 0 : ((count - 1) / chunk) + 1;
}

/// One of `parts` nearly equal blocks, the longer first. GCC's inline code cuts loops the same way.
inline Span block_of(std::uint64_t count, std::uint64_t part, std::uint64_t parts) noexcept {
  const std::uint64_t length = count / parts;
  const std::uint64_t longer = count % parts;
  const std::uint64_t begin = (part * length) + std::min(part, longer);
  return {.begin = begin, .end = begin + length + (part < longer ? 1 : 0)};
}

/// For a chunk that exists.
inline Span chunk_of(std::uint64_t count, std::uint64_t number, std::uint64_t chunk) noexcept {
  const std::uint64_t begin = number * chunk;
  return {.begin = begin, .end = begin + std::min(chunk, count - begin)};
}

}  // namespace heddle::openmp
