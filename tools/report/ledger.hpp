#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <unordered_map>
#include <vector>

#include "run.hpp"

namespace heddle::report {

/// Puts down each moment of a worker that is not working to one cause.
///
/// If no task is ready, the fault lies with whatever is running, in equal shares. Why is known only
/// when that strand ends, so it takes a reading at each end and is charged the difference.
class Ledger {
 public:
  /// The loss is `workers * wall - busy`. The number of workers is known only at the end.
  struct Amount {
    double wall = 0;
    double busy = 0;

    void operator+=(const Amount& more) noexcept {
      wall += more.wall;
      busy += more.busy;
    }
    Amount operator-(const Amount& less) const noexcept {
      return {.wall = wall - less.wall, .busy = busy - less.busy};
    }
    [[nodiscard]] double loss(std::size_t workers) const noexcept {
      return (static_cast<double>(workers) * wall) - busy;
    }
  };

  /// What one strand would have been charged, had it run from the start.
  struct Reading {
    Amount with_blocked;  // While some tasks waited for others.
    Amount alone;
  };

  /// The replay keeps these up to date.
  struct Counts {
    std::ptrdiff_t working = 0;
    std::ptrdiff_t locked = 0;
    std::ptrdiff_t in_teams = 0;  // Members at a barrier, or not yet begun.
    std::ptrdiff_t absent = 0;    // Only the latter.
    std::ptrdiff_t ready = 0;
    std::ptrdiff_t blocked = 0;
    std::ptrdiff_t on_devices = 0;
    std::ptrdiff_t transfers = 0;
    std::ptrdiff_t awaiting_halos = 0;
    std::ptrdiff_t unassigned = 0;  // The workers of a workflow's ranks that have no task.

    /// Those whose time is work, or has a cause of its own.
    [[nodiscard]] double explained() const noexcept {
      return static_cast<double>(working + locked + unassigned);
    }
  };

  explicit Ledger(std::size_t cores) noexcept : cores_(static_cast<std::ptrdiff_t>(cores)) {}

  [[nodiscard]] Nanoseconds now() const noexcept { return now_; }
  /// An earlier time counts as the present.
  void advance(Nanoseconds time) noexcept;

  [[nodiscard]] const Reading& reading() const noexcept { return reading_; }
  void charge(Cause cause, Id name, const Amount& amount);
  /// For a member's share, whose wait may be imbalance or not.
  void charge_team(Id name, Id rank, Nanoseconds length, const Amount& amount);
  /// A member's wait for a lock, which may make it late at the barrier.
  void delay_member(Id name, Id rank, Nanoseconds length);

  /// Once the run has its kinds and its number of workers.
  void settle(Run& run);

  Counts counts;
  std::size_t most_working = 1;

 private:
  struct TeamAccount {
    Amount waited;
    std::vector<Nanoseconds> work;  // By rank, as is the next.
    std::vector<Nanoseconds> locked;
  };

  void add_unattributed(double length) noexcept;
  void split_team_waits(std::size_t workers);

  std::ptrdiff_t cores_;
  Nanoseconds now_ = 0;
  Nanoseconds crowded_ = 0;
  Reading reading_;
  std::array<Amount, cause_count> unattributed_;
  std::array<std::unordered_map<Id, Amount>, cause_count> charged_;  // By name.
  std::map<Id, TeamAccount> teams_;
};

}  // namespace heddle::report
