#include "platform/parker.hpp"

#include <heddle/detail/config.hpp>

#include "platform/futex.hpp"

namespace heddle::platform {

void Parker::park_for(Duration limit) noexcept {
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(limit);
  const auto rest = std::chrono::duration_cast<std::chrono::nanoseconds>(limit - seconds);
  const timespec interval{.tv_sec = seconds.count(), .tv_nsec = rest.count()};
  sleep(&interval);
}

void Parker::sleep(const timespec* limit) noexcept {
  detail::protocol_step();
  std::uint32_t expected = awake;
  if (state_.compare_exchange_strong(expected, asleep, std::memory_order_relaxed)) {
    detail::protocol_step();
    futex_wait(state_, asleep, limit);
  }
  // acquire: pairs with unpark(). An exchange, so that a wake is never overwritten unseen.
  state_.exchange(awake, std::memory_order_acquire);
}

void Parker::unpark() noexcept {
  detail::protocol_step();
  if (state_.exchange(woken, std::memory_order_release) == asleep) {
    futex_wake_one(state_);
  }
}

}  // namespace heddle::platform
