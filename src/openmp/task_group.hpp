#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <set>

#include "openmp/controls.hpp"
#include "platform/spin_lock.hpp"
#include "sched/group.hpp"

namespace heddle::openmp {

class TaskGroup;

/// All that a task inherits. It is immutable and lasts as long as its group, so a task's record
/// need only point to it.
struct Environment {
  Controls controls;
  TaskGroup* group;

  bool operator<(const Environment& other) const noexcept { return controls < other.controls; }
};

/// The private copies of a group's task reductions. Each compiler has its own layout.
class Reductions {
 public:
  virtual ~Reductions() = default;
};

/// A `taskgroup`, or all the tasks of a region, which is then the root.
class TaskGroup : public sched::Group {
 public:
  TaskGroup(TaskGroup* its_outer, const Controls& controls) noexcept
      : Group(its_outer), outer(its_outer), first_{.controls = controls, .group = this} {}

  [[nodiscard]] bool is_root() const noexcept { return outer == nullptr; }

  /// That of the task which began the group.
  [[nodiscard]] const Environment& environment() const noexcept { return first_; }
  /// For a task that has changed its controls.
  const Environment& environment_with(const Controls& controls);
  /// For a root that has no tasks. It writes nothing unless it must.
  void reset(const Controls& controls) noexcept;

  /// Cancels the innermost group that the program wrote itself.
  void cancel() noexcept;
  [[nodiscard]] bool is_cancelled() const noexcept;

  TaskGroup* const outer;
  /// It exists only to hold the task reductions of a region or a worksharing construct.
  bool is_implicit = false;
  /// Whether the task that began it was marking its children for the outer group.
  bool outer_was_marked = false;
  std::unique_ptr<Reductions> reductions;

 private:
  Environment first_;
  std::atomic<bool> cancelled_{false};
  platform::SpinLock lock_;
  std::set<Environment> others_;
};

/// The calling task's `taskgroup` construct.
TaskGroup& begin_group();
/// Returns when the group's tasks and their descendants have finished.
std::unique_ptr<TaskGroup> end_group() noexcept;

}  // namespace heddle::openmp
