// A running OpenMP task, implicit or explicit. README.md says how it maps onto the engine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "deps/team_tasks.hpp"
#include "openmp/dependence.hpp"
#include "openmp/task_group.hpp"
#include "sched/team_log.hpp"

namespace heddle::openmp {

class Member;
class Task;

/// Null until the thread first uses OpenMP. initial-exec: the default would cost a call.
extern __thread Task* running_task __attribute__((tls_model("initial-exec")));

/// It is the log of its children. Each member of a team has a chain of these, one for each depth
/// of nesting, which the tasks that it runs take in turn.
class Task final : public sched::TeamLog {
 public:
  // Any mode sends the creation of children down the general path.
  using Mode = std::uint32_t;
  static constexpr Mode is_final = 1;
  static constexpr Mode eager = 2;          // No barrier is sure to come, so children run at once.
  static constexpr Mode cancellable = 4;    // OMP_CANCELLATION is set.
  static constexpr Mode reserving = 8;      // A child's data is being written past the tail.
  static constexpr Mode marking = 16;       // Its group has to leave older children out.
  static constexpr Mode has_detached = 32;  // Some child may wait for an event.
  static constexpr Mode unlinked = 64;      // An initial task that is not in the chain of frames.
  /// What a child gets if it runs at once.
  static constexpr Mode inherited_at_once = is_final | eager | cancellable;

  Task(Member& its_member, Task* its_outer) noexcept;
  ~Task();

  static Task& current() noexcept {
    return running_task != nullptr ? *running_task : begin_initial_task();
  }

  [[nodiscard]] bool is(Mode any) const noexcept { return (mode & any) != 0; }
  void set(Mode which, bool on) noexcept { mode = on ? mode | which : mode & ~which; }

  [[nodiscard]] TaskGroup& group() const noexcept { return *environment->group; }
  [[nodiscard]] const Controls& controls() const noexcept { return environment->controls; }
  void change_controls(const auto& change) {
    Controls changed = controls();
    change(changed);
    environment = &group().environment_with(changed);
  }

  /// Whether its region or one of its groups is cancelled.
  [[nodiscard]] bool is_cancelled() const noexcept {
    return is(cancellable) && sees_cancellation();
  }

  /// False in a task of the C++ API that this task's thread is running.
  [[nodiscard]] bool owns_log() const noexcept {
    return is_newest() ? !is_waiting() : sched::belongs_to_running_task(*this);
  }
  /// Puts an initial task in the chain of frames, until it next waits for its children.
  void link() noexcept;

  /// For an initial task whose thread or process is ending.
  void finish_deferred() noexcept;

  /// Makes a new task the running one.
  [[gnu::always_inline]] Task& begin_inner(const Environment* its_environment, Mode its_mode) {
    if (inner_ == nullptr) [[unlikely]] {
      add_inner();
    }
    Task& next = *inner_;
    next.environment = its_environment;
    next.mode = its_mode;
    next.push();
    running_task = &next;
    return next;
  }

  /// What waits for a task that is ending, apart from its parent.
  enum class Awaited : std::uint8_t { by_parent_alone, by_successors, by_event };

  /// Ends an explicit task, which may be destroyed. Its children may live on.
  [[gnu::always_inline]] void end(Awaited awaited = Awaited::by_parent_alone) noexcept {
    if (!is_empty() || !is_plain()) [[unlikely]] {
      end_with_children(awaited);
      return;
    }
    running_task = outer;
    pop();
  }

  /// `taskwait`.
  template <auto Run = sched::run_by_kind>
  [[gnu::always_inline]] void await_children() noexcept {
    if (mode != 0 || !is_newest() || is_waiting()) [[unlikely]] {
      await_children_slowly();
    } else if (!try_run_children<Run>()) [[unlikely]] {
      deps::join(*this);
    }
  }
  /// The same on the way to waiting for their descendants too, helping with what `reach` allows.
  void await_descendants(sched::Reach within) noexcept;
  /// Waits for the children that a new one with these dependences would follow.
  /// It also helps with what was let go within `group`, if there is one.
  void await(std::span<const Dependence> dependences, const TaskGroup* group = nullptr) noexcept;

  /// `taskyield`. The caller is probably polling for something that one of its children will do.
  void yield() noexcept;

  Member& member;
  Task* const outer;  // What its thread was running before. Null for an implicit task.
  const Environment* environment = nullptr;
  Mode mode = 0;
  std::byte* reserved_end = nullptr;  // While `reserving`: where the child's data ends.

 private:
  static Task& begin_initial_task() noexcept;
  [[gnu::cold]] void add_inner();
  [[nodiscard]] bool sees_cancellation() const noexcept;
  void await_children_slowly() noexcept;
  bool try_run_child() noexcept;
  void end_with_children(Awaited awaited) noexcept;
  [[nodiscard]] bool should_join_children(Awaited awaited) const noexcept;

  const std::uint32_t depth_;
  std::unique_ptr<Task> inner_;
};

}  // namespace heddle::openmp
