#pragma once

#include <atomic>
#include <cstddef>
#include <heddle/detail/config.hpp>

#include "platform/spinner.hpp"

namespace heddle::platform {

/// Data written by different cores is kept this far apart: processors fetch lines in pairs.
inline constexpr std::size_t cache_distance = 128;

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
