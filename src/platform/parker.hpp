#pragma once

#include <atomic>
#include <cstdint>
#include <ctime>

#include "platform/clock.hpp"

namespace heddle::platform {

/// Puts one thread to sleep until another wakes it. A wake that comes first is remembered, so the
/// sleeper must expect to be woken for a reason that has passed.
class Parker {
 public:
  /// The owning thread only.
  void park() noexcept { sleep(nullptr); }
  void park_for(Duration limit) noexcept;

  /// Any thread. What it wrote before is visible once the sleeper returns.
  void unpark() noexcept;

 private:
  static constexpr std::uint32_t awake = 0;
  static constexpr std::uint32_t asleep = 1;
  static constexpr std::uint32_t woken = 2;

  void sleep(const timespec* limit) noexcept;

  std::atomic<std::uint32_t> state_{awake};
};

}  // namespace heddle::platform
