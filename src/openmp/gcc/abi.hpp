// What the entry points for GCC's code share.
#pragma once

#include <cstdint>

#include "openmp/entry.hpp"
#include "openmp/parallel.hpp"
#include "openmp/spawn.hpp"

namespace heddle::openmp::gcc {

using Unsigned = unsigned long long;

/// The bits of a task's or a taskloop's `flags`.
namespace flag {
inline constexpr unsigned untied = 1;
inline constexpr unsigned is_final = 2;
inline constexpr unsigned mergeable = 4;
inline constexpr unsigned depend = 8;
inline constexpr unsigned priority = 16;
inline constexpr unsigned goes_up = 256;
inline constexpr unsigned grainsize = 512;
inline constexpr unsigned if_clause = 1024;
inline constexpr unsigned nogroup = 2048;
inline constexpr unsigned reduction = 4096;
inline constexpr unsigned detach = 8192;
inline constexpr unsigned strict = 16384;
}  // namespace flag

/// The low bits of a region's `flags` are its `proc_bind`.
inline TeamRequest team_request(unsigned threads, unsigned flags) noexcept {
  return {.threads = static_cast<int>(threads),
          .binding = static_cast<Binding>(flags & 7U),
          .passes_binding_on = true};
}

/// Adds the items of a `depend` array, which may be null.
void read_dependences(void* const* array, Dependences& into);
/// Adds the item of an `omp_depend_t`.
void read_depend_object(const void* object, Dependences& into);

/// GCC describes task reductions in an array of words, and reads the copies' address from it.
using ReductionArray = std::uintptr_t*;

/// Gives the calling task's group the reductions.
void register_reductions(ReductionArray array);
/// Tells the compiler's code that there are no copies to combine.
void skip_reductions(ReductionArray array) noexcept;

/// What any worksharing construct may ask for; either can be null. `memory` holds a size, and gets
/// the address of that much zeroed memory, which the team shares.
void begin_extras(ReductionArray reductions, void** memory);

}  // namespace heddle::openmp::gcc
