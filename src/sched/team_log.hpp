#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "sched/frames.hpp"
#include "sched/wait.hpp"

namespace heddle::sched {

inline void run_by_kind(detail::record& task) noexcept { task.kind->run(task); }

/// The log of a task that a team's member runs. Only members run its tasks, and they may outlive
/// that task, so it is not on the stack. deps/team_tasks.hpp has its out-of-line operations.
struct TeamLog : task_log {
  /// It takes the place of the small buffer of a log on the stack.
  static constexpr std::size_t room_bytes = 2048;

  // `room` is written before it is read.
  // NOLINTNEXTLINE(*-member-init)
  TeamLog(Team& its_team, std::uint32_t its_rank) noexcept : team(&its_team), rank(its_rank) {
    flags.store(frame::team, std::memory_order_relaxed);
    set_limit(room + room_bytes);
    head.publish(room);
    tail.publish(room);
  }

  /// Makes it the calling thread's newest frame. It has no tasks, and is in its own room.
  [[gnu::always_inline]] void push() noexcept {
    head.publish(room);
    tail.publish(room);
    below = detail::this_thread.top.get();
    detail::this_thread.top.publish(this);
  }

  /// For the newest frame, once is_plain() and is_empty().
  [[gnu::always_inline]] void pop() noexcept {
    detail::this_thread.top.publish(below);
    if (request_is_raised()) [[unlikely]] {
      detail::answer_request();
    }
  }

  /// The wait for its tasks, when it is the newest frame and not in a wait yet. False if something
  /// has disturbed it, and deps::join() must take over. `Run` has the effect of a record's own.
  template <auto Run = run_by_kind>
  [[nodiscard, gnu::always_inline]] bool try_run_children() noexcept {
    limit.invert();
    std::byte* next = head.get();
    do {
      if (request_is_raised() || !is_plain()) [[unlikely]] {
        return false;
      }
      if (next == tail.get()) [[unlikely]] {
        break;
      }
      Run(detail::record_at(next));
      next = detail::record_at(head.get()).next();
      head.publish(next);
    } while (next != tail.get());
    limit.invert();
    return true;
  }

  /// Private, and in its own room.
  [[nodiscard]] bool is_plain() const noexcept {
    return flags.load(std::memory_order_relaxed) == frame::team;
  }

  Team* const team;
  const std::uint32_t rank;
  /// The owner waits for its tasks' descendants too, so a task delays nobody by joining its own.
  std::atomic<bool> awaits_descendants{false};
  /// The owner's. What else it may run in its current wait.
  Reach reach{.team = team};

  alignas(detail::record_alignment) std::byte room[room_bytes + link_bytes];
};

/// Null for any other log.
[[nodiscard]] inline const TeamLog* as_team_log(const frame& entry) noexcept {
  return has_flag(entry, frame::team) ? &static_cast<const TeamLog&>(entry) : nullptr;
}

}  // namespace heddle::sched
