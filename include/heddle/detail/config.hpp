// Compiler settings shared by every Heddle header.
#pragma once

#if __cplusplus < 202002L
#error "Heddle needs C++20: compile with -std=c++20"
#endif

/// Marks what libheddle.so exports. Everything else is hidden.
#define HEDDLE_API __attribute__((visibility("default")))

/// For templates with static data, which GCC would otherwise export as "unique" symbols. A library
/// with one of those can never be unloaded.
#define HEDDLE_LOCAL __attribute__((visibility("hidden")))

namespace heddle::detail {

/// Unoptimised frames are large, so such builds wait out of line, where the stack can grow.
#ifdef __OPTIMIZE__
static constexpr bool optimised = true;
#else
static constexpr bool optimised = false;
#endif

/// Marks a point between two steps of a lock-free protocol. Test builds stall there at random.
#ifdef HEDDLE_INJECT_DELAYS
HEDDLE_API void protocol_step() noexcept;
#else
inline void protocol_step() noexcept {}
#endif

}  // namespace heddle::detail
