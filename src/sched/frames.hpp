// A thread's chain of frames: its open scopes, and the shared tasks that it is running.
//
// Only the thread itself changes the chain. A thief reads it under the worker's lock, after a
// request that the thread must notice before it can reuse a frame's memory.
#pragma once

#include <cstdint>
#include <heddle/detail/task_log.hpp>

namespace heddle::sched {

using detail::frame;
using detail::task_log;

[[nodiscard]] inline bool has_flag(const frame& entry, std::uint32_t flag) noexcept {
  // acquire: pairs with setting `extended`, which a thief may do while the owner reads.
  return (entry.flags.load(std::memory_order_acquire) & flag) != 0;
}

/// The owner's check of the steal protocol, where starting the pool's threads is not called for.
[[nodiscard]] inline bool request_is_raised() noexcept {
  return (detail::pending_request() & detail::thread_state::raised) != 0;
}

/// Marks that this thread runs tasks of `source`. The frames below it belong to other tasks.
class TaskFrame : public frame {
 public:
  enum class Role : std::uint8_t {
    helper,  // Others find the source without this frame.
    keeper,  // The source is private until a thief finds this frame.
  };

  TaskFrame(Source& source, Role role) noexcept;
  ~TaskFrame();
  TaskFrame(const TaskFrame&) = delete;
  TaskFrame& operator=(const TaskFrame&) = delete;

  [[nodiscard]] Source& source() const noexcept { return source_; }
  [[nodiscard]] Role role() const noexcept { return role_; }

  /// Which of the source's tasks is running. Set it only while this is the newest frame.
  [[nodiscard]] void* running() const noexcept { return running_; }
  void set_running(void* which) noexcept { running_ = which; }

  /// After a task: ends the process if it left a scope open, or returned in a forked child.
  void check_returned() const noexcept {
    if (detail::this_thread.top.get() != this || has_flag(*this, forked)) [[unlikely]] {
      report_bad_return();
    }
  }

  /// Under the worker's lock. Frames below gain no work while this one exists, so once they have
  /// none, later searches of the chain may stop here.
  bool nothing_below = false;

 private:
  [[noreturn]] void report_bad_return() const noexcept;

  Role role_;
  Source& source_;
  void* running_;
};

/// The nearest task frame from `start` down, if any.
const TaskFrame* enclosing_task(const frame* start) noexcept;

/// The frame of the task that the calling thread is running: a task frame, a log in a wait, or
/// null.
HEDDLE_API frame* running_frame() noexcept;

/// The same for the task that opened `log`, on the log's own thread.
const frame* opener_of(const task_log& log) noexcept;

/// Whether the running task opened `log`.
HEDDLE_API bool belongs_to_running_task(const task_log& log) noexcept;

/// The caller holds its own worker's lock for these two.
void unlink(task_log& log) noexcept;
void move_to_top(task_log& log) noexcept;

/// In the child of a fork: marks the frames whose tasks belong to the parent process.
void disown_frames() noexcept;

}  // namespace heddle::sched
