#pragma once

#include <sched.h>

#include <atomic>
#include <cstddef>
#include <heddle/detail/config.hpp>

namespace heddle::platform {

/// Data written by different cores is kept this far apart: processors fetch lines in pairs.
inline constexpr std::size_t cache_distance = 128;

/// Tells the processor that this thread is polling.
inline void relax() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

/// Paces a polling loop. It soon yields, since the thread awaited may need this core.
class Spinner {
 public:
  /// With more threads than cores, spinning only delays the others, so it yields every time.
  explicit Spinner(bool is_crowded = false) noexcept : is_crowded_(is_crowded) {}

  void pause() noexcept {
    if (++spins_ % spins_per_yield == 0 || is_crowded_) {
      sched_yield();
    } else {
      relax();
    }
  }

 private:
  static constexpr unsigned spins_per_yield = 128;
  unsigned spins_ = 0;
  bool is_crowded_;
};

/// For sections of microseconds at most.
class SpinLock {
 public:
  void lock() noexcept {
    detail::protocol_step();
    if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
      lock_contended();
    }
  }

  [[nodiscard]] bool try_lock() noexcept {
    detail::protocol_step();
    return !held_.load(std::memory_order_relaxed) &&
           !held_.exchange(true, std::memory_order_acquire);
  }

  [[nodiscard]] bool looks_held() const noexcept { return held_.load(std::memory_order_relaxed); }

  void unlock() noexcept {
    held_.store(false, std::memory_order_release);
    detail::protocol_step();
  }

 private:
  [[gnu::noinline]] void lock_contended() noexcept {
    Spinner spinner;
    while (!try_lock()) {
      spinner.pause();
    }
  }

  std::atomic<bool> held_{false};
};

}  // namespace heddle::platform
