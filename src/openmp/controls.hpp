// The specification's "internal control variables" that belong to a task. Numbers are omp.h's.
#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <optional>

namespace heddle::openmp {

inline constexpr int unlimited = std::numeric_limits<int>::max();
inline constexpr int supported_active_levels = 255;

/// With no other devices, the host's number is 0. Since OpenMP 5.2, -1 names it too.
inline constexpr int host_device = 0;
inline bool is_host(int device) noexcept { return device == host_device || device == -1; }

struct Schedule {
  enum class Kind : std::uint8_t { fixed = 1, dynamic = 2, guided = 3, automatic = 4 };

  Kind kind = Kind::dynamic;  // `fixed` is OpenMP's `static`.
  bool is_monotonic = false;
  std::uint64_t chunk = 1;  // Zero, for `fixed`, gives each thread one block.

  /// A chunk below 1 asks for the kind's default.
  static Schedule of(Kind kind, std::int64_t chunk, bool is_monotonic) noexcept {
    const std::uint64_t usual = kind == Kind::dynamic || kind == Kind::guided ? 1 : 0;
    return {.kind = kind,
            .is_monotonic = is_monotonic,
            .chunk = chunk < 1 ? usual : static_cast<std::uint64_t>(chunk)};
  }

  auto operator<=>(const Schedule&) const = default;
};

enum class Binding : std::uint8_t { none = 0, any = 1, primary = 2, close = 3, spread = 4 };

using AllocatorHandle = std::uintptr_t;
inline constexpr AllocatorHandle null_allocator = 0;
inline constexpr AllocatorHandle default_allocator = 1;

struct Controls {
  int threads = 1;
  int thread_limit = unlimited;
  int most_active_levels = 1;
  int default_device = 0;
  std::optional<bool> dynamic;  // If unset, true only inside the tasks of the C++ API.
  Schedule schedule;
  AllocatorHandle allocator = default_allocator;

  auto operator<=>(const Controls&) const = default;
};

}  // namespace heddle::openmp
