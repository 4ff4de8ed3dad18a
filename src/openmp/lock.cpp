#include "openmp/lock.hpp"

#include <algorithm>

#include "openmp/task.hpp"
#include "platform/futex.hpp"
#include "platform/polling.hpp"
#include "sched/observation.hpp"
#include "sched/team.hpp"

namespace heddle::openmp {
namespace {

/// Most sections are short. Past this, the holder is slow or has lost its core.
constexpr platform::Duration longest_spin = std::chrono::microseconds(200);
/// Polling seldom lets a holder that comes straight back keep the cache line.
constexpr int most_pauses = 32;

}  // namespace

alignas(platform::cache_distance) constinit Lock atomic_lock;

void Lock::lock_contended() noexcept {
  const sched::Blocked blocked(sched::Reason::lock, this);
  platform::Patience patience = Task::current().team->patience();
  patience.spin = std::min(patience.spin, longest_spin);
  int pauses = 1;
  const auto acquire = [&] {
    for (int pause = 0; pause < pauses; ++pause) {
      platform::relax();
    }
    pauses = std::min(2 * pauses, most_pauses);
    return state_.load(std::memory_order_relaxed) == open && try_lock();
  };
  if (platform::spin_until(patience, acquire)) {
    return;
  }
  while (state_.exchange(has_sleepers, std::memory_order_acquire) != open) {
    platform::futex_wait(state_, has_sleepers);
  }
}

void Lock::wake_one() noexcept { platform::futex_wake_one(state_); }

}  // namespace heddle::openmp
