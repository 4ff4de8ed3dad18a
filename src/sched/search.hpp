#pragma once

#include <cstdint>
#include <vector>

#include "platform/clock.hpp"
#include "sched/source.hpp"
#include "sched/wait.hpp"

namespace heddle::sched {

/// How a worker with nothing to do finds work, backs off and sleeps. Its own thread only.
class Search {
 public:
  /// Work that takes less does not repay a steal.
  static constexpr platform::Duration worthwhile = std::chrono::microseconds(3);

  explicit Search(Worker& self) noexcept : self_(self) {}

  /// The life of one of the pool's threads, while no team has hired it.
  void help_until_hired() noexcept;

  /// Helps with what `wait` admits, until it can go on.
  void help_during(Wait& wait) noexcept;

  /// Work of another kind is coming, so past steals say nothing about the next.
  void forget_absence() noexcept {
    absence_ = {};
    away_until_ = {};
  }

  [[nodiscard]] const std::vector<Worker*>& everyone();

 private:
  /// In all of these, a null `wait` means that the worker is idle.
  SourceRef find_work(Wait* wait) noexcept;
  [[nodiscard]] bool is_over(Wait* wait) const noexcept;
  [[nodiscard]] platform::Duration spin_time(const Wait* wait) const noexcept;
  SourceRef claim_offer(const Wait* wait) noexcept;
  void serve(SourceRef source) noexcept;

  void ask_nearest(const Wait* wait, platform::Instant now) noexcept;
  void ask_everyone(const Wait* wait) noexcept;
  void seize_from_silent(const Wait* wait, platform::Instant now) noexcept;
  [[nodiscard]] bool may_hide_work(const Worker& victim, const Wait* wait) const noexcept;

  /// True if it slept until woken; false if work may exist, so that it may only nap.
  bool try_sleep_idle() noexcept;
  bool try_sleep_waiting(Wait& wait) noexcept;
  void nap(Wait* wait) noexcept;

  void back_off(platform::Instant now) noexcept;
  void refresh_victims(bool may_have_moved);

  Worker& self_;
  std::vector<Worker*> victims_;  // Every worker, this one included, nearest first.
  Worker* asked_ = nullptr;       // Whose answer is expected.

  // Stealing costs the victim a microsecond or so. Each time that it does not pay, the thief stays
  // away for twice as long.
  platform::Duration absence_{};
  platform::Instant away_until_{};
};

}  // namespace heddle::sched
