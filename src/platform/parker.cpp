#include "platform/parker.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <heddle/detail/config.hpp>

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
    syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, asleep, limit, nullptr, 0);
  }
  // acquire: pairs with unpark(). An exchange, so that a wake is never overwritten unseen.
  state_.exchange(awake, std::memory_order_acquire);
}

void Parker::unpark() noexcept {
  detail::protocol_step();
  if (state_.exchange(woken, std::memory_order_release) == asleep) {
    syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0);
  }
}

}  // namespace heddle::platform
