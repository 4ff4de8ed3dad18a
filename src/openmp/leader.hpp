#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <vector>

#include "openmp/region.hpp"
#include "sched/roster.hpp"

namespace heddle::openmp {

/// The regions that one thread has begun, and the teams that it keeps for its next ones.
class Leader {
 public:
  struct Demand {
    int threads = 1;
    bool may_shrink = false;
    int claimed = 0;           // From the origin's count. They are given back at the end.
    void (*body)() = nullptr;  // As in TeamRequest.
  };

  /// The calling thread's, which lasts until the thread ends.
  static Leader& current() noexcept;

  Leader() = default;
  ~Leader();

  /// The thread's level 0.
  Task& begin_initial_task() noexcept;

  /// `nesting` does not count the new team's own size yet.
  void begin(Demand demand, const Nesting& nesting, const Controls& controls,
             sched::Team::Job job) noexcept;
  void end() noexcept;

  /// The next region forms a new team, from the same threads.
  void disband_idle_teams() noexcept;
  /// The same, and it may get any threads.
  void release_threads() noexcept;
  /// In the child of a fork, where their threads do not exist.
  void abandon_teams() noexcept;

 private:
  struct Slot {
    sched::Roster roster;
    sched::Roster::Terms terms{};
    std::unique_ptr<Region> region;

    void disband() noexcept;
    void form(const sched::Roster::Terms& wanted, const Nesting& nesting) noexcept;
  };

  /// Teams of one have their own, so that they do not displace a team that has threads.
  struct Stack {
    std::vector<std::unique_ptr<Slot>> slots;
    std::size_t depth = 0;

    Slot& push();
  };

  struct Open {
    Region* region;
    Stack* stack;
    int claimed;
  };

  Origin origin_;
  std::unique_ptr<Region> initial_;
  Stack lone_;
  Stack shared_;
  std::vector<Open> open_;
  std::vector<Slot*> abandoned_;  // Keeps leak checkers quiet.
};

}  // namespace heddle::openmp
