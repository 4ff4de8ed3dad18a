#pragma once

#include <cstdint>
#include <heddle/detail/region.hpp>

#include "platform/small_vector.hpp"

namespace heddle::openmp {

class TaskGroup;

/// One item of a `depend` clause. OpenMP goes by addresses alone, so it is a region of one byte.
struct Dependence {
  enum class Kind : std::uint32_t {
    inout = detail::groups::exclusive,
    in = detail::groups::readers,
    inoutset = detail::groups::concurrent,
    mutexinoutset = detail::groups::commutative,
    all_memory,
  };

  /// Past every address that a program can have.
  static constexpr std::uintptr_t end_of_memory = std::uintptr_t{1} << 57U;

  std::uintptr_t address;
  Kind kind;
  std::uint32_t known_bytes;  // For the checker. Only Clang gives an item's length.

  /// A made-up item that tells a group's tasks from their older siblings.
  static Dependence on_group(const TaskGroup& group, Kind kind) noexcept {
    return {.address = end_of_memory + reinterpret_cast<std::uintptr_t>(&group),
            .kind = kind,
            .known_bytes = 0};
  }

  [[nodiscard]] detail::access access() const noexcept {
    if (kind == Kind::all_memory) [[unlikely]] {
      return {.bytes = {.base = 0, .width = end_of_memory}, .group = detail::groups::exclusive};
    }
    return {.bytes = {.base = address, .width = 1},
            .group = static_cast<detail::access_group>(kind)};
  }
};

using Dependences = platform::SmallVector<Dependence, 8>;

}  // namespace heddle::openmp
