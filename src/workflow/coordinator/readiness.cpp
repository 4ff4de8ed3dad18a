#include "workflow/coordinator/readiness.hpp"

#include <algorithm>

namespace heddle::workflow {
namespace {

/// The engine only compares these addresses.
deps::Access access_to(std::size_t cell, bool writes_it) {
  return {.bytes = {.base = cell + 1, .width = 1},
          .group = writes_it ? deps::groups::exclusive : deps::groups::readers};
}

}  // namespace

Readiness::Readiness(const Plan& plan)
    : plan_(plan), has_passed_(plan.steps.size()), steps_left_(plan.steps.size()), feeder_([this] {
        Index next = 0;
        engine_.feed([&](deps::Outwork::Entry& entry) {
          if (next < plan_.steps.size()) {
            describe(next, entry);
          }
          return next++ < plan_.steps.size();
        });
      }) {}

void Readiness::describe(Index step, deps::Outwork::Entry& entry) const {
  const auto [task, needs_only_one] = plan_.steps[step];
  entry.number = step;
  entry.priority = task != none ? plan_.tasks[task].priority : 0;
  entry.accesses.assign(1, access_to(step, true));
  if (!needs_only_one) {
    for (const Index earlier : plan_.predecessors[step]) {
      entry.accesses.push_back(access_to(earlier, false));
    }
  }
  if (task != none) {
    for (const Plan::Use& use : plan_.uses[task]) {
      if (use.datum != none) {
        entry.accesses.push_back(access_to(plan_.steps.size() + use.datum, use.written != none));
      }
    }
  }
}

std::vector<Readiness::Ready> Readiness::take() {
  std::vector<Ready> ready;
  for (auto steps = engine_.take_ready(); !steps.empty(); steps = engine_.take_ready()) {
    for (const Step& step : steps) {
      const auto [task, needs_only_one] = plan_.steps[step.number];
      if (task != none) {
        tasks_.emplace(task, step);
        ready.push_back({task, step.priority});
      } else if (needs_only_one) {
        await_any_predecessor(step);
      } else {
        pass(step);
      }
    }
  }
  return ready;
}

void Readiness::await_any_predecessor(const Step& step) {
  const auto number = static_cast<Index>(step.number);
  const std::span<const Index> earlier = plan_.predecessors[number];
  if (std::ranges::any_of(earlier, [&](Index one) -> bool { return has_passed_[one]; })) {
    pass(step);
    return;
  }
  undecided_.emplace(number, step);
  for (const Index one : earlier) {
    alternatives_.emplace(one, number);
  }
}

void Readiness::pass(const Step& step) {
  const auto number = static_cast<Index>(step.number);
  has_passed_[number] = true;
  --steps_left_;
  engine_.finish(step);
  while (const auto alternative = alternatives_.extract(number)) {
    if (const auto waiting = undecided_.extract(alternative.mapped())) {
      pass(waiting.mapped());  // Only as deep as a condition's brackets.
    }
  }
}

void Readiness::finish(Index task) { pass(tasks_.extract(task).mapped()); }

}  // namespace heddle::workflow
