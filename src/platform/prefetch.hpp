#pragma once

namespace heddle::platform {

inline void prefetch(const void* address) noexcept { __builtin_prefetch(address); }

/// Also takes the line from other cores, so that a store to it will not wait.
inline void prefetch_for_write(const void* address) noexcept {
#if defined(__x86_64__)
  asm volatile("prefetchw (%0)" : : "r"(address));  // The builtin needs a -march flag for this.
#else
  __builtin_prefetch(address, 1);
#endif
}

}  // namespace heddle::platform
