// What a task tells the dependence engine about itself.
#pragma once

#include <cstddef>
#include <cstdint>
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

/// Two accesses to the same bytes need no order if they are in one group, other than `exclusive`.
/// Each reduction operator is a further group.
using access_group = std::uint64_t;

namespace groups {
inline constexpr access_group exclusive = 0;
inline constexpr access_group readers = 1;
inline constexpr access_group concurrent = 2;
inline constexpr access_group commutative = 3;
}  // namespace groups

struct access {
  region bytes;
  access_group group = groups::exclusive;
};

/// Filled in by a task's record. If `count` passes `capacity`, ask again with more room.
struct description {
  access* accesses = nullptr;
  std::size_t capacity = 0;
  std::size_t count = 0;
  int priority = 0;
  std::string_view label{};

  void add(const region& bytes, access_group group) noexcept {
    if (count < capacity) {
      accesses[count] = {.bytes = bytes, .group = group};
    }
    ++count;
  }
};

}  // namespace heddle::detail
