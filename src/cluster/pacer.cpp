#include "cluster/pacer.hpp"

#include <sched.h>
#include <sys/prctl.h>

#include <algorithm>

namespace heddle::cluster {
namespace {

using namespace std::chrono_literals;
using platform::Duration;

constexpr Duration longest_spin = 300us;
constexpr Duration longest_nap = 1ms;

Duration shortest_nap(Pacer::Traffic traffic) noexcept {
  return traffic == Pacer::Traffic::blocks ? 50us : 200us;
}

}  // namespace

void Pacer::prepare_thread() noexcept { prctl(PR_SET_TIMERSLACK, 1000); }

void Pacer::rest(bool was_active, Traffic traffic, bool has_free_core) noexcept {
  const platform::Instant now = platform::Clock::now();
  last_active_ = was_active ? now : last_active_;
  const Duration quiet = now - last_active_;
  expects_nothing_.store(traffic == Traffic::none, std::memory_order_relaxed);
  if (has_free_core && quiet < longest_spin) {
    sched_yield();
  } else {
    parker_.park_for(std::clamp<Duration>(quiet / 8, shortest_nap(traffic), longest_nap));
  }
}

void Pacer::nudge() noexcept {
  if (expects_nothing_.load(std::memory_order_relaxed)) {
    wake();
  }
}

}  // namespace heddle::cluster
