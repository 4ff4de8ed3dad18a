#pragma once

#include <atomic>
#include <cstdint>

namespace heddle::openmp {

/// Fits the smallest `omp_lock_t` of any compiler. Zeroed memory is an open lock.
class Lock {
 public:
  /// The lock in memory that the program provides.
  static Lock& at(void* memory) noexcept { return *static_cast<Lock*>(memory); }

  [[nodiscard]] bool try_lock() noexcept {
    std::uint32_t expected = open;
    return state_.compare_exchange_strong(expected, held, std::memory_order_acquire);
  }

  void lock() noexcept {
    if (!try_lock()) [[unlikely]] {
      lock_contended();
    }
  }

  void unlock() noexcept {
    if (state_.exchange(open, std::memory_order_release) == has_sleepers) [[unlikely]] {
      wake_one();
    }
  }

 private:
  static constexpr std::uint32_t open = 0;
  static constexpr std::uint32_t held = 1;
  static constexpr std::uint32_t has_sleepers = 2;

  void lock_contended() noexcept;
  void wake_one() noexcept;

  std::atomic<std::uint32_t> state_{open};
};

/// Guards the `atomic` constructs that the processor cannot do, for every compiler.
extern constinit Lock atomic_lock;

}  // namespace heddle::openmp
