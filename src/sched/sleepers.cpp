#include "sched/sleepers.hpp"

#include <algorithm>
#include <mutex>

#include "platform/fence.hpp"
#include "sched/worker.hpp"

namespace heddle::sched {

// The full fences here order the counts, so most accesses to them need no ordering of their own.
constexpr auto relaxed = std::memory_order_relaxed;

std::size_t Sleepers::idle_count() const noexcept {
  return searching_.load(relaxed) + asleep_count_.load(relaxed);
}

void Sleepers::notify_offer() noexcept {
  // Pairs with prepare_sleep() and add_waiter(): they see the offer, or this sees them.
  platform::full_fence();
  wake_one_unless_searching();
  if (waiter_count_.load(relaxed) != 0) {
    wake_waiters();
  }
}

void Sleepers::start_searching() noexcept { searching_.fetch_add(1, relaxed); }

void Sleepers::found_work() noexcept {
  // Offers made during this search woke nobody, so the last searcher passes the search on.
  searching_.fetch_sub(1, relaxed);
  platform::full_fence();
  wake_one_unless_searching();
}

bool Sleepers::prepare_sleep(Worker& self) {
  {
    const std::lock_guard guard(lock_);
    asleep_.push_back(&self);
    asleep_count_.store(asleep_.size(), relaxed);
  }
  // acq_rel: whoever sees the search end also sees the sleeper.
  const bool last = searching_.fetch_sub(1, std::memory_order_acq_rel) == 1;
  platform::full_fence();  // Pairs with notify_offer().
  return last;
}

void Sleepers::cancel_sleep(Worker& self) noexcept {
  const std::lock_guard guard(lock_);
  if (std::erase(asleep_, &self) != 0) {  // Otherwise a waker has counted it already.
    asleep_count_.store(asleep_.size(), relaxed);
    searching_.fetch_add(1, relaxed);
  }
}

void Sleepers::sleep(Worker& self) noexcept {
  while (is_asleep(self)) {
    if (self.employment().is_hired()) {
      cancel_sleep(self);
      return;
    }
    self.parker().park();
  }
}

bool Sleepers::is_asleep(const Worker& self) noexcept {
  const std::lock_guard guard(lock_);
  return std::ranges::find(asleep_, &self) != asleep_.end();
}

void Sleepers::wake_one_unless_searching() noexcept {
  if (searching_.load(std::memory_order_acquire) != 0 || asleep_count_.load(relaxed) == 0) {
    return;
  }
  std::unique_lock guard(lock_);
  if (searching_.load(relaxed) != 0 || asleep_.empty()) {
    return;
  }
  Worker* sleeper = asleep_.back();  // Its cache is the warmest.
  asleep_.pop_back();
  asleep_count_.store(asleep_.size(), relaxed);
  searching_.fetch_add(1, relaxed);
  guard.unlock();
  sleeper->parker().unpark();
}

void Sleepers::add_waiter(Worker& self) {
  {
    const std::lock_guard guard(lock_);
    waiters_.push_back(&self);
    waiter_count_.store(waiters_.size(), relaxed);
  }
  platform::full_fence();  // Pairs with notify_offer().
}

void Sleepers::remove_waiter(Worker& self) noexcept {
  const std::lock_guard guard(lock_);
  std::erase(waiters_, &self);
  waiter_count_.store(waiters_.size(), relaxed);
}

void Sleepers::wake_waiters() noexcept {
  std::vector<Worker*> woken;
  {
    const std::lock_guard guard(lock_);
    woken.swap(waiters_);
    waiter_count_.store(0, relaxed);
  }
  for (Worker* waiter : woken) {
    waiter->parker().unpark();
  }
}

}  // namespace heddle::sched
