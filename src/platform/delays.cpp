// Built only with HEDDLE_INJECT_DELAYS: stalls at random between the steps of every protocol, to
// open race windows that are otherwise nanoseconds wide.
#include <atomic>
#include <heddle/detail/config.hpp>
#include <random>
#include <thread>

#include "platform/clock.hpp"

namespace heddle::detail {

void protocol_step() noexcept {
  using namespace std::chrono_literals;
  static std::atomic<unsigned> threads{0};
  thread_local std::minstd_rand random(threads.fetch_add(1, std::memory_order_relaxed) + 1);

  const auto draw = random() % 4096;
  if (draw == 0) {
    std::this_thread::sleep_for(50us);
  } else if (draw < 16) {
    std::this_thread::yield();
  } else if (draw < 128) {
    const platform::Instant until = platform::Clock::now() + draw * 30ns;
    while (platform::Clock::now() < until) {
    }
  }
}

}  // namespace heddle::detail
