#pragma once

#include <atomic>
#include <cstddef>
#include <vector>

#include "platform/spin_lock.hpp"

namespace heddle::sched {

class Worker;

/// Who is asleep, and who is looking for work. sleep.md explains the protocol.
///
/// Invariant: while a worker is asleep and work may exist, some worker is searching, or some
/// thread is on its way to wake one.
class alignas(platform::cache_distance) Sleepers {
 public:
  /// Workers that would take any work.
  [[nodiscard]] std::size_t idle_count() const noexcept;

  /// After listing a source, or leaving the quiet state.
  void notify_offer() noexcept;

  // An idle worker counts as searching from start_searching() to found_work().
  void start_searching() noexcept;
  void found_work() noexcept;

  /// A searcher's first step to sleep. True if it was the last searcher: it must then look at
  /// every worker once more, and call cancel_sleep() rather than sleep() if work may exist.
  [[nodiscard]] bool prepare_sleep(Worker& self);
  /// After either, the worker counts as searching again.
  void cancel_sleep(Worker& self) noexcept;
  void sleep(Worker& self) noexcept;

  /// A worker inside a wait may take only some work, so it never counts as searching. Between
  /// these calls every offer unparks it. It must look at every worker once more before it parks.
  void add_waiter(Worker& self);
  void remove_waiter(Worker& self) noexcept;

 private:
  void wake_one_unless_searching() noexcept;
  void wake_waiters() noexcept;
  [[nodiscard]] bool is_asleep(const Worker& self) noexcept;

  std::atomic<std::size_t> searching_{0};
  std::atomic<std::size_t> asleep_count_{0};
  std::atomic<std::size_t> waiter_count_{0};

  platform::SpinLock lock_;  // Guards the lists, whose sizes the counts above mirror.
  std::vector<Worker*> asleep_;
  std::vector<Worker*> waiters_;
};

}  // namespace heddle::sched
