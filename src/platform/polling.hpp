// Waiting for something whose cause sends no wake-up.
#pragma once

#include <algorithm>
#include <thread>

#include "platform/clock.hpp"
#include "platform/spin_lock.hpp"

namespace heddle::platform {

/// How a thread waits before it sleeps.
struct Patience {
  Duration spin{};
  bool is_crowded = false;  // There are more threads than cores.
};

/// Polls for about a microsecond, without so much as reading the clock.
[[gnu::always_inline]] inline bool spin_briefly(Patience patience, const auto& condition) {
  for (int polls = patience.is_crowded ? 1 : 64; polls > 0; --polls) {
    if (condition()) {
      return true;
    }
    relax();
  }
  return false;
}

/// False if the patience ran out first.
bool spin_until(Patience patience, const auto& condition) {
  if (spin_briefly(patience, condition)) {
    return true;
  }
  Spinner spinner(patience.is_crowded);
  for (const Instant until = Clock::now() + patience.spin; !condition(); spinner.pause()) {
    if (Clock::now() >= until) {
      return false;
    }
  }
  return true;
}

/// Spins, and then naps: for an eighth of the wait so far, and at most a millisecond.
void poll_until(Patience patience, const auto& condition) {
  using namespace std::chrono_literals;
  patience.spin = std::max<Duration>(patience.spin, 100us);
  if (spin_until(patience, condition)) {
    return;
  }
  for (const Instant start = Clock::now(); !condition();) {
    std::this_thread::sleep_for(std::clamp<Duration>((Clock::now() - start) / 8, 10us, 1ms));
  }
}

}  // namespace heddle::platform
