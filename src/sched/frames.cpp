#include "sched/frames.hpp"

#include "platform/errors.hpp"

namespace heddle::detail {

__thread thread_state this_thread;

}  // namespace heddle::detail

namespace heddle::sched {
namespace {

using detail::this_thread;

bool runs_a_task(const frame& entry) noexcept {
  return has_flag(entry, frame::task) || static_cast<const task_log&>(entry).is_waiting();
}

frame* first_running(frame* entry) noexcept {
  while (entry != nullptr && !runs_a_task(*entry)) {
    entry = entry->below;
  }
  return entry;
}

}  // namespace

TaskFrame::TaskFrame(Source& source, Role role) noexcept
    : frame{.below = this_thread.top.get(), .flags = task},
      role_(role),
      source_(source),
      running_(&source) {
  this_thread.top.publish(this);
}

TaskFrame::~TaskFrame() {
  check_returned();
  this_thread.top.publish(below);
  if (request_is_raised()) {
    detail::answer_request();
  }
}

void TaskFrame::report_bad_return() const noexcept {
  if (has_flag(*this, forked)) {
    platform::fatal("a task called fork, and the child returned from it; call exec or _exit");
  }
  platform::fatal(
      "a task ended with a scope still open; a scope must end in the task that made it");
}

const TaskFrame* enclosing_task(const frame* start) noexcept {
  while (start != nullptr && !has_flag(*start, frame::task)) {
    start = start->below;
  }
  const bool found = start != nullptr && !has_flag(*start, frame::forked);
  return found ? static_cast<const TaskFrame*>(start) : nullptr;
}

frame* running_frame() noexcept { return first_running(this_thread.top.get()); }

const frame* opener_of(const task_log& log) noexcept { return first_running(log.below); }

bool belongs_to_running_task(const task_log& log) noexcept {
  const frame* entry = this_thread.top.get();
  for (; entry != nullptr && !runs_a_task(*entry); entry = entry->below) {
    if (entry == &log) {
      return true;
    }
  }
  return false;
}

void unlink(task_log& log) noexcept {
  frame* above = this_thread.top.get();
  if (above == &log) {
    this_thread.top.publish(log.below);
    return;
  }
  while (above->below != &log) {
    above = above->below;
  }
  above->below = log.below;
}

void move_to_top(task_log& log) noexcept {
  unlink(log);
  log.below = this_thread.top.get();
  this_thread.top.publish(&log);
}

void disown_frames() noexcept {
  for (frame* entry = this_thread.top.get(); entry != nullptr; entry = entry->below) {
    if (runs_a_task(*entry) || !static_cast<task_log&>(*entry).is_empty()) {
      entry->flags.fetch_or(frame::forked, std::memory_order_relaxed);
    }
  }
}

}  // namespace heddle::sched
