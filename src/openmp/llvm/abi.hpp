// What the entry points for Clang's and Intel's code share.
#pragma once

#include <cstdint>

#include "openmp/entry.hpp"
#include "openmp/parallel.hpp"
#include "openmp/spawn.hpp"

namespace heddle::openmp::llvm {

/// Where a directive is in the source.
struct Location {
  std::int32_t reserved;
  std::int32_t flags;
  std::array<std::int32_t, 2> more_reserved;
  const char* text;  // ";file;function;line;column;;"
};

/// Compiled code only hands this back to the runtime, which knows the thread without it.
using ThreadId = std::int32_t;
inline constexpr ThreadId any_thread = 0;

/// One item of a `depend` clause.
struct DependInfo {
  std::uintptr_t address;
  std::size_t bytes;
  std::uint8_t kind;
};

void read_dependences(std::span<const DependInfo> items, Dependences& into);
/// Adds the items of an `omp_depend_t`.
void read_depend_object(const void* object, Dependences& into);

/// Ends a `taskgroup`, and combines its reductions.
void end_group_and_reduce() noexcept;

}  // namespace heddle::openmp::llvm
