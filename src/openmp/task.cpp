#include "openmp/task.hpp"

#include <sched.h>

#include <tuple>
#include <vector>

#include "deps/event.hpp"
#include "openmp/affinity.hpp"
#include "openmp/region.hpp"

namespace heddle::openmp {
namespace {

/// A chain of tasks that each create the next and end would otherwise overflow the stack.
constexpr std::uint32_t deepest_join = 256;
/// Bounds the memory of children that outlive their parents.
constexpr std::size_t most_loose_per_member = 32;

}  // namespace

__thread Task* running_task = nullptr;

Task::Task(Member& its_member, Task* its_outer) noexcept
    : TeamLog(its_member.region, its_member.rank),
      member(its_member),
      outer(its_outer),
      depth_(its_outer != nullptr ? its_outer->depth_ + 1 : 0) {}

Task::~Task() {
  while (inner_ != nullptr) {  // The chain may be too long for recursion.
    inner_ = std::move(inner_->inner_);
  }
}

void Task::add_inner() { inner_ = std::make_unique<Task>(member, this); }

bool Task::sees_cancellation() const noexcept {
  return team->is_cancelled() || group().is_cancelled();
}

void Task::link() noexcept {
  struct Finisher {
    ~Finisher() { running_task->finish_deferred(); }
  };
  thread_local const Finisher at_thread_end;
  set(unlinked, false);
  push();
}

void Task::finish_deferred() noexcept {
  if (outer != nullptr || !is(eager)) {
    return;  // It is `exit`, from inside a task or a region.
  }
  if (!is_main_thread()) {
    await_children();
  }
  while (try_run_child()) {  // The process must end even if some event never comes.
  }
}

void Task::await_children_slowly() noexcept {
  if ((is_empty() && is_plain()) || !owns_log()) {
    return;
  }
  if (is(reserving)) {
    deps::join_in_place(*this);
    return;
  }
  if (!is_newest() || !try_run_children()) {
    deps::join(*this);
  }
  set(has_detached, false);
  if (is(eager) && outer == nullptr) {
    deps::unlink(*this);
    set(unlinked, true);
  }
}

void Task::await_descendants(sched::Reach within) noexcept {
  if ((is_empty() && is_plain()) || !owns_log()) {
    return;
  }
  // relaxed: a child that reads an old value is only slower.
  awaits_descendants.store(true, std::memory_order_relaxed);
  reach = within;
  await_children();
  reach = {.team = team};
  awaits_descendants.store(false, std::memory_order_relaxed);
}

void Task::await(std::span<const Dependence> dependences, const TaskGroup* group) noexcept {
  if (dependences.empty() || is_empty() || !owns_log()) {
    return;
  }
  std::vector<detail::access> accesses;
  accesses.reserve(dependences.size());
  for (Dependence dependence : dependences) {
    // The caller will hold no lock on it, so it must follow all who might.
    if (dependence.kind == Dependence::Kind::mutexinoutset) {
      dependence.kind = Dependence::Kind::inout;
    }
    accesses.push_back(dependence.access());
  }
  reach.group = group;
  deps::join_conflicting(*this, accesses);
  reach.group = nullptr;
}

bool Task::try_run_child() noexcept {
  if (is_empty() || !owns_log()) {
    return false;
  }
  awaits_descendants.store(true, std::memory_order_relaxed);
  const bool has_run = deps::try_run_one(*this);
  awaits_descendants.store(false, std::memory_order_relaxed);
  return has_run;
}

void Task::yield() noexcept {
  if (!try_run_child() && team->patience().is_crowded) {
    sched_yield();
  }
}

/// A task may always run its children before it ends, unless they wait for events. That costs
/// nothing, whereas letting them go makes a graph. But it can keep others waiting.
bool Task::should_join_children(Awaited awaited) const noexcept {
  if (is(has_detached)) {
    return false;
  }
  // A child may be the one to fulfil the event, and a `taskwait` would not run a loose one.
  if (awaited == Awaited::by_event || is(eager) || is_empty()) {
    return true;
  }
  if (depth_ >= deepest_join) {
    return false;
  }
  if (team->size() == 1 || team->hold_count() >= most_loose_per_member * team->size()) {
    return true;
  }
  if (deps::Event::any_is_pending()) {
    return true;  // The same holds for the events of other tasks.
  }
  const TeamLog* parent = deps::parent_of(*this);
  return awaited == Awaited::by_parent_alone && parent != nullptr &&
         parent->awaits_descendants.load(std::memory_order_relaxed);
}

void Task::end_with_children(Awaited awaited) noexcept {
  if (should_join_children(awaited)) {
    await_descendants({.team = team});
    running_task = outer;
    pop();
    return;
  }
  running_task = outer;
  std::ignore = outer->inner_.release();  // It now owns itself, until its children end.
  inner_.reset();
  awaits_descendants.store(true, std::memory_order_relaxed);
  deps::let_go(*this, group().is_root() ? nullptr : &group(),
               [](TeamLog& finished) noexcept { delete &static_cast<Task&>(finished); });
}

}  // namespace heddle::openmp
