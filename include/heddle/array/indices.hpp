// Indices and extents, which may be given as any integer types.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <heddle/detail/config.hpp>
#include <initializer_list>
#include <vector>

namespace heddle {

namespace detail {

/// Lets a braced list mix `int` and `std::size_t` without a narrowing error.
struct integer {
  constexpr integer(std::integral auto given) : value(static_cast<std::int64_t>(given)) {}

  std::int64_t value;
};

}  // namespace detail

/// One whole number for each dimension: a list such as `{rows, 3}`, or a container of integers.
class integers : public std::vector<std::int64_t> {
 public:
  integers() = default;
  integers(std::initializer_list<detail::integer> given) {
    for (const detail::integer each : given) {
      push_back(each.value);
    }
  }
  template <class Range>
    requires std::integral<typename Range::value_type>
  integers(const Range& given) : vector(given.begin(), given.end()) {}
};

/// The indices from `begin` up to, but not including, `end`.
struct interval {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  constexpr interval() = default;
  constexpr interval(std::integral auto first, std::integral auto past)
      : begin(static_cast<std::int64_t>(first)), end(static_cast<std::int64_t>(past)) {}

  [[nodiscard]] constexpr std::int64_t size() const noexcept {
    return end > begin ? end - begin : 0;
  }
  friend constexpr bool operator==(interval, interval) = default;
};

/// An interval for each dimension.
using box = std::vector<interval>;

/// The indices of one dimension that a node has: an interval, or evenly spaced runs within one.
class index_set {
 public:
  constexpr index_set() = default;
  constexpr explicit index_set(interval bounds)
      : bounds_(bounds.begin, bounds.begin + bounds.size()) {}
  /// Runs of `width` start `period` apart, and one of them at `start`.
  constexpr index_set(interval bounds, std::int64_t start, std::int64_t width, std::int64_t period)
      : index_set(bounds) {
    width_ = width;
    period_ = period;
    phase_ = bounds.begin - ((((bounds.begin - start) % period) + period) % period);
    skipped_ = std::min(bounds.begin - phase_, width);
  }

  [[nodiscard]] constexpr std::int64_t size() const noexcept { return count_below(bounds_.end); }

  /// The member at this position, counting from 0.
  [[nodiscard]] constexpr std::int64_t operator[](std::int64_t position) const noexcept {
    if (period_ == 0) {
      return bounds_.begin + position;
    }
    const std::int64_t nth = skipped_ + position;
    return phase_ + (nth / width_ * period_) + (nth % width_);
  }

  /// For a member, its position. `index` must be within the bounds, or be their end.
  [[nodiscard]] constexpr std::int64_t count_below(std::int64_t index) const noexcept {
    if (period_ == 0) {
      return index - bounds_.begin;
    }
    const std::int64_t past = index - phase_;
    return (past / period_ * width_) + std::min(past % period_, width_) - skipped_;
  }

  [[nodiscard]] constexpr bool contains(std::int64_t index) const noexcept {
    const bool is_within = index >= bounds_.begin && index < bounds_.end;
    return is_within && (period_ == 0 || (index - phase_) % period_ < width_);
  }

  /// It has no member outside these.
  [[nodiscard]] constexpr interval bounds() const noexcept { return bounds_; }
  /// How far apart its runs start, or 0 if it has all of its bounds.
  [[nodiscard]] constexpr std::int64_t period() const noexcept { return period_; }

  /// The members in a row that have `index`, or else the next that follow it. It may be empty.
  [[nodiscard]] constexpr interval run_from(std::int64_t index) const noexcept {
    if (period_ == 0) {
      return {index, bounds_.end};
    }
    const std::int64_t into = (index - phase_) % period_;
    const std::int64_t start = index - into + (into < width_ ? 0 : period_);
    return {std::max(index, start), std::min(start + width_, bounds_.end)};
  }

  [[nodiscard]] constexpr index_set within(interval limits) const noexcept {
    return with_bounds({std::max(bounds_.begin, limits.begin), std::min(bounds_.end, limits.end)},
                       0);
  }

  /// With `distance` added to each member.
  [[nodiscard]] constexpr index_set shifted(std::int64_t distance) const noexcept {
    return with_bounds({bounds_.begin + distance, bounds_.end + distance}, distance);
  }

 private:
  [[nodiscard]] constexpr index_set with_bounds(interval bounds, std::int64_t shift) const {
    return period_ == 0 ? index_set(bounds) : index_set(bounds, phase_ + shift, width_, period_);
  }

  interval bounds_;
  std::int64_t width_ = 0;
  std::int64_t period_ = 0;
  std::int64_t phase_ = 0;    // The last start of a run that is not above the lower bound.
  std::int64_t skipped_ = 0;  // How much of that run is below the bound.
};

}  // namespace heddle
