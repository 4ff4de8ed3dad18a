#include "cluster/pacer.hpp"

#include <sched.h>
#include <sys/prctl.h>

#include <algorithm>

namespace heddle::cluster {
namespace {

using namespace std::chrono_literals;
using platform::Duration;

constexpr Duration longest_nap = 1ms;

/// For a free core. An answer is worth waiting for, but new work may never come.
Duration longest_spin(Pacer::Traffic traffic) noexcept {
  return traffic == Pacer::Traffic::blocks ? 20ms : 1ms;
}

Duration shortest_nap(Pacer::Traffic traffic) noexcept {
  return traffic == Pacer::Traffic::blocks ? 100us : 200us;
}

}  // namespace

void Pacer::run(const devices::Runtime& runtime) {
  pthread_setname_np(pthread_self(), "heddle network");
  prctl(PR_SET_TIMERSLACK, 1000);
  while (true) {
    std::unique_lock guard(mutex_);
    take_turn();
    if (latest_.is_last) {
      return;
    }
    const Traffic traffic = latest_.traffic;
    const Duration quiet = platform::Clock::now() - last_active_;
    guard.unlock();
    if (runtime.has_free_core() && quiet < longest_spin(traffic)) {
      sched_yield();
    } else {
      parker_.park_for(std::clamp<Duration>(quiet / 8, shortest_nap(traffic), longest_nap));
    }
  }
}

void Pacer::take_turn() {
  if (!latest_.is_last) {
    latest_ = take_turn_();
    last_active_ = latest_.was_active ? platform::Clock::now() : last_active_;
    expects_nothing_.store(latest_.traffic == Traffic::none, std::memory_order_relaxed);
  }
}

void Pacer::nudge() noexcept {
  if (expects_nothing_.load(std::memory_order_relaxed)) {
    wake();
  }
}

void Pacer::lend_a_hand() noexcept {
  if (const std::unique_lock guard(mutex_, std::try_to_lock); guard) {
    take_turn();
  }
}

}  // namespace heddle::cluster
