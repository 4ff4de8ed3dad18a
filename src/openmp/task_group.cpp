#include "openmp/task_group.hpp"

#include <mutex>

#include "openmp/task.hpp"
#include "sched/observation.hpp"

namespace heddle::openmp {

const Environment& TaskGroup::environment_with(const Controls& controls) {
  if (controls == first_.controls) {
    return first_;
  }
  const std::lock_guard guard(lock_);
  return *others_.insert({.controls = controls, .group = this}).first;
}

void TaskGroup::reset(const Controls& controls) noexcept {
  if (controls != first_.controls) {
    first_.controls = controls;
  }
  if (!others_.empty()) {
    others_.clear();
  }
  if (cancelled_.load(std::memory_order_relaxed)) {
    cancelled_.store(false, std::memory_order_relaxed);
  }
}

void TaskGroup::cancel() noexcept {
  TaskGroup* group = this;
  while (group->is_implicit && !group->outer->is_root()) {
    group = group->outer;
  }
  group->cancelled_.store(true, std::memory_order_release);
}

bool TaskGroup::is_cancelled() const noexcept {
  const TaskGroup* group = this;
  while (group != nullptr && !group->cancelled_.load(std::memory_order_acquire)) {
    group = group->outer;
  }
  return group != nullptr;
}

TaskGroup& begin_group() {
  Task& task = Task::current();
  auto* group = new TaskGroup(&task.group(), task.controls());
  group->outer_was_marked = task.is(Task::marking);
  task.set(Task::marking, !task.is_empty());
  task.environment = &group->environment();
  return *group;
}

std::unique_ptr<TaskGroup> end_group() noexcept {
  Task& task = Task::current();
  std::unique_ptr<TaskGroup> group(&task.group());
  if (task.is(Task::marking)) {
    const Dependence end = Dependence::on_group(*group, Dependence::Kind::inout);
    task.await({&end, 1}, group.get());
  } else {
    task.await_descendants({.team = task.team, .group = group.get()});
  }
  {
    const sched::Paused paused({.reason = sched::Reason::tasks, .scope = group.get()});
    group->await_loose(*task.team);
  }
  task.set(Task::marking, group->outer_was_marked);
  task.environment = &group->outer->environment_with(task.controls());
  return group;
}

}  // namespace heddle::openmp
