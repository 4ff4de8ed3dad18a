// What a task tells the dependence engine about itself.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace heddle::detail {

/// The bytes base + x + y * stride + z * plane_stride, for x < width, y < lines and z < planes.
/// Lines do not overlap each other, nor do planes.
struct region {
  std::uintptr_t base = 0;
  std::size_t width = 0;
  std::size_t lines = 1;
  std::size_t stride = 0;
  std::size_t planes = 1;
  std::size_t plane_stride = 0;

  bool operator==(const region&) const = default;
};

/// Gives a region its fewest dimensions, so that the same bytes nearly always compare equal.
inline void normalise(region& bytes) noexcept {
  if (bytes.planes > 1 && bytes.lines == 1) {
    bytes.stride = bytes.plane_stride;
  }
  if (bytes.planes == 1 || bytes.plane_stride == bytes.lines * bytes.stride) {
    bytes.lines *= bytes.planes;
    bytes.planes = 1;
    bytes.plane_stride = 0;
  }
  if (bytes.lines == 1 || bytes.stride == bytes.width) {
    bytes.width *= bytes.lines;
    bytes.lines = bytes.planes;
    bytes.stride = bytes.plane_stride;
    bytes.planes = 1;
    bytes.plane_stride = 0;
  }
}

/// Two accesses to the same bytes need no order if they are in one group, other than `exclusive`.
/// Each reduction operator is a further group.
using access_group = std::uint64_t;

namespace groups {
inline constexpr access_group exclusive = 0;
inline constexpr access_group readers = 1;
inline constexpr access_group concurrent = 2;
inline constexpr access_group commutative = 3;
/// `concurrent` in a task that may run on a device. Each memory has its own copy of the data, so
/// such tasks take turns as commutative ones do.
inline constexpr access_group taking_turns = 4;
/// No access has it. Every reduction's is greater.
inline constexpr access_group unused = 5;
}  // namespace groups

/// What a task needs of a region's value, which decides what is copied between memories.
enum class motion : std::uint8_t { none, in, out, inout, fold };

struct access {
  region bytes;
  access_group group = groups::exclusive;
  motion moves = motion::none;
  /// Unless it is zero, a task's accesses with this number keep their strides in another memory,
  /// and their distances from each other. So one pointer reaches them all.
  std::uint8_t bundle = 0;
};

struct named_call;

/// Filled in by a task's record, which appends its accesses. If `count` passes `capacity`, ask
/// again with more room.
struct description {
  access* accesses = nullptr;
  std::size_t capacity = 0;
  std::size_t count = 0;
  int priority = 0;
  int node = -1;
  bool commutative = false;
  bool with_copy_only = false;  // Set by the caller, to get the accesses that order nothing too.
  std::string_view label{};
  const named_call* named = nullptr;  // Only a named task sets it.

  /// Leaves out an empty region, and normalises the others.
  [[gnu::always_inline]] void add(region bytes, access_group group, motion moves) noexcept {
    if (bytes.width == 0 || bytes.lines == 0 || bytes.planes == 0) {
      return;
    }
    normalise(bytes);
    commutative = commutative || group == groups::commutative;
    if (count < capacity) [[likely]] {
      accesses[count] = {.bytes = bytes, .group = group, .moves = moves};
    }
    ++count;
  }

  /// The accesses from number `first` on, as far as there was room for them.
  [[nodiscard]] std::span<access> since(std::size_t first) const noexcept {
    const std::size_t end = std::min(count, capacity);
    return std::span(accesses, end).subspan(std::min(first, end));
  }
};

}  // namespace heddle::detail
