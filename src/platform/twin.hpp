// A twin is a copy of this process with only the calling thread. It can look at a frozen moment, or
// try something out, and the original is none the worse whatever happens to it.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <span>

#include "platform/clock.hpp"

namespace heddle::platform {

/// Memory that stays shared with the twins made after it. It starts as zeros.
class SharedMemory {
 public:
  explicit SharedMemory(std::size_t bytes);
  ~SharedMemory();
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;

  [[nodiscard]] std::span<std::byte> bytes() const noexcept { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

class Twin {
 public:
  /// Returns twice, as `fork` does, but the program hears nothing of it: no handler runs, and no
  /// signal or `wait` tells of its end. A signal handler may call this, await() and the destructor.
  Twin() noexcept;
  ~Twin();
  Twin(const Twin&) = delete;
  Twin& operator=(const Twin&) = delete;

  [[nodiscard]] bool is_me() const noexcept { return process_ == 0; }

  // The original.

  void wake() const noexcept;
  /// Whether the twin could be made, and ended with succeed().
  [[nodiscard]] bool await() noexcept;

  // The twin.

  /// Closes its files, and waits for wake().
  static void lie_dormant() noexcept;
  static void limit_life(Duration limit) noexcept;
  /// From now on its output is discarded, and it dies if it tries to reach anything outside its own
  /// memory but `results`.
  static void confine(const SharedMemory& results) noexcept;
  [[noreturn]] static void succeed() noexcept;
  [[noreturn]] static void fail() noexcept;

 private:
  pid_t process_;  // Negative if there is none.
};

}  // namespace heddle::platform
