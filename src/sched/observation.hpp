// Where tracing, checking and shuffling meet the scheduler.
//
// While any of them is on, every thread's request stays raised. So each spawn, wait and task goes
// out of line, and the inline paths need no test of their own.
#pragma once

#include <atomic>
#include <cstdint>
#include <heddle/detail/task_log.hpp>
#include <span>

#include "platform/address.hpp"
#include "platform/settings.hpp"
#include "platform/trace.hpp"

namespace heddle::sched {

using platform::address_of;
using platform::trace::Construct;
using platform::trace::Event;
using platform::trace::field;
using platform::trace::Reason;

/// Fixed when the pool starts.
struct Observers {
  bool traces = false;
  bool checks = false;
  bool shuffles = false;
  bool finds_races = false;  // The program has ThreadSanitizer, and this library does not.

  /// Whether each task runs on the thread that created it.
  [[nodiscard]] bool keep_tasks_at_home() const noexcept {
    return checks || shuffles || finds_races;
  }
  [[nodiscard]] bool any() const noexcept { return traces || keep_tasks_at_home(); }
};

extern constinit Observers observers;

/// False until the calling thread has a worker.
[[nodiscard]] inline bool is_observed() noexcept {
  const std::uint32_t request = detail::this_thread.request.load(std::memory_order_relaxed);
  return (request & detail::thread_state::observed) != 0;
}

/// The next of the calling thread's random numbers, when shuffling.
[[nodiscard]] std::uint64_t draw_for_shuffle() noexcept;
void seed_shuffle(std::uint64_t seed) noexcept;

/// `platform::trace::emit` for the front ends, which have no share in the platform's state.
HEDDLE_API void emit_event(Event event, platform::trace::Fields fields) noexcept;

[[gnu::always_inline]] inline void trace(Event event, auto... fields) noexcept {
  if (is_observed()) [[unlikely]] {
    emit_event(event, {static_cast<std::uint64_t>(fields)...});
  }
}

/// Where a task, loop or region comes from.
struct Origin {
  Construct construct = Construct::task;
  std::uintptr_t code = 0;
  std::uintptr_t caller = 0;  // A return address, or zero.
};

struct Pause {
  Reason reason = Reason::tasks;
  const void* scope = nullptr;  // What the thread waits for: a log, a group, a team or a lock.
  std::span<const detail::access> accesses{};
};

// The seam to the layer that knows about dependences, which defines these. But for the first, they
// are called only if is_observed().

/// Sets `observers`. Throws `heddle::error` if the trace cannot be created.
void start_observers(const platform::Settings& settings);
HEDDLE_API void observe_spawn(const detail::task_log& log, const detail::record& task,
                              const void* caller) noexcept;
/// Runs the task.
void run_observed(detail::record& task) noexcept;
void observe_failure() noexcept;
HEDDLE_API void observe_pause(const Pause& pause) noexcept;
HEDDLE_API void observe_resume(const Pause& pause) noexcept;
/// The calling task waits for the members of a team, or the pieces of a loop, until Event::resume.
HEDDLE_API void observe_fork(const void* scope, Origin origin, std::uint32_t members) noexcept;
/// The log's tasks outlive their parent, and count as `heir`'s.
void observe_hand_over(const detail::task_log& log, const void* heir) noexcept;

inline void run(detail::record& task) noexcept {
  is_observed() ? run_observed(task) : task.kind->run(task);
}

/// The calling task waits for as long as this lives.
class Paused {
 public:
  [[gnu::always_inline]] explicit Paused(const Pause& pause) noexcept : pause_(pause) {
    if (is_observed()) [[unlikely]] {
      observe_pause(pause_);
    }
  }
  [[gnu::always_inline]] ~Paused() {
    if (is_observed()) [[unlikely]] {
      observe_resume(pause_);
    }
  }
  Paused(const Paused&) = delete;
  Paused& operator=(const Paused&) = delete;

 private:
  Pause pause_;
};

/// A pause in which the thread runs no tasks. A stalled run tells of it, observed or not.
class HEDDLE_API Blocked {
 public:
  Blocked(Reason reason, const void* object) noexcept;
  ~Blocked();
  Blocked(const Blocked&) = delete;
  Blocked& operator=(const Blocked&) = delete;

 private:
  Paused paused_;
};

}  // namespace heddle::sched
