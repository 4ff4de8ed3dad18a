#pragma once

#include <thread>
#include <unordered_map>
#include <vector>

#include "deps/outwork.hpp"
#include "workflow/plan.hpp"

namespace heddle::workflow {

/// Gives the plan to the engine as one scope. Each step writes a byte of its own, and reads those
/// of its predecessors. A task also declares a byte for each datum, which keeps racing calls apart.
class Readiness {
 public:
  struct Ready {
    Index task;
    int priority;
  };

  explicit Readiness(const Plan& plan);

  /// The tasks that have become ready since the last call.
  [[nodiscard]] std::vector<Ready> take();
  void finish(Index task);
  /// It may then be destroyed.
  [[nodiscard]] bool is_over() const noexcept { return steps_left_ == 0; }

 private:
  using Step = deps::Outwork::Ready;

  void describe(Index step, deps::Outwork::Entry& entry) const;
  void await_any_predecessor(const Step& step);
  void pass(const Step& step);

  const Plan& plan_;
  deps::Outwork engine_;
  std::vector<bool> has_passed_;
  std::size_t steps_left_;
  std::unordered_map<Index, Step> tasks_;  // Those that are ready or running.

  // The engine knows only "all of", so it releases an "any of" at once, and that waits here.
  std::unordered_map<Index, Step> undecided_;
  std::unordered_multimap<Index, Index> alternatives_;  // From a predecessor to such a step.

  std::jthread feeder_;  // Last, since it uses the rest.
};

}  // namespace heddle::workflow
