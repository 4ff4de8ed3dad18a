#include "policy/plan.hpp"

#include <algorithm>
#include <limits>

namespace heddle::policy {
namespace {

bool is_on(Side side, processor kind) noexcept {
  return side == Side::either || (side == Side::cpus) == (kind == processor::cpu);
}

double least_run(const ready_task& task, std::span<const processor> executors, Side side) noexcept {
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t executor = 0; executor < executors.size(); ++executor) {
    if (task.on[executor].is_timed && is_on(side, executors[executor])) {
      least = std::min(least, task.on[executor].run);
    }
  }
  return std::max(least, std::numeric_limits<double>::min());
}

}  // namespace

std::optional<std::size_t> Plan::soonest(const ready_task& task, Side side) const noexcept {
  std::optional<std::size_t> best;
  for (std::size_t executor = 0; executor < executors_.size(); ++executor) {
    if (task.on[executor].is_timed && is_on(side, executors_[executor]) &&
        (!best || end_of(task, executor) < end_of(task, *best))) {
      best = executor;
    }
  }
  return best;
}

void Plan::add(ready_task& task, std::size_t executor) {
  makespan_ = std::max(makespan_, end_of(task, executor));
  added_[executor] += task.on[executor].copy + task.on[executor].run;
  choices_.emplace_back(&task, executor);
}

void Plan::add_greedily(std::span<ready_task* const> tasks) {
  for (ready_task* task : tasks) {
    add(*task, *soonest(*task, Side::either));
  }
}

void Plan::carry_out() const noexcept {
  for (const auto& [task, executor] : choices_) {
    task->executor = executor;
  }
}

std::vector<ready_task*> tasks_to_plan(const ready_batch& batch) {
  std::vector<ready_task*> timed;
  for (ready_task& task : batch.tasks) {
    if (task.trial) {
      task.executor = task.trial;
    } else if (std::ranges::any_of(task.on, &prospect::is_timed)) {
      timed.push_back(&task);
    }
  }
  std::ranges::sort(timed, {}, [&](const ready_task* task) {
    const double speedup = least_run(*task, batch.executors, Side::cpus) /
                           least_run(*task, batch.executors, Side::devices);
    return std::pair(-speedup, task);
  });
  return timed;
}

}  // namespace heddle::policy
