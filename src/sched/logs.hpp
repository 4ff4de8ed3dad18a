// What the scheduler does with a scope's log, apart from the inline paths in task_log.hpp.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sched/frames.hpp"

namespace heddle::sched {

/// Owner only. Continues the log in a chunk with room for `bytes`.
void extend(task_log& log, Worker& owner, std::size_t bytes);

/// Owner only. Makes the log the newest frame, and closes it to new tasks until end_wait().
void begin_wait(task_log& log, Worker& owner) noexcept;
void end_wait(task_log& log) noexcept;

/// Owner only, for a private log whose tasks have all run. Returns it to its own buffer, and ends
/// the wait if it is in one.
void rewind(task_log& log, Worker& owner) noexcept;

/// Owner only, in a wait. Runs the tasks in creation order. True when none is left, and false as
/// soon as the log is shared or forked.
[[nodiscard]] bool run_in_order(task_log& log, Worker& owner) noexcept;

/// Whether the log has reached the bound on tasks in flight.
[[nodiscard]] HEDDLE_API bool is_full(const task_log& log) noexcept;

/// By whoever consumes the log. `chunk` is null for the scope's own buffer.
void stop_reading(task_log& log, Worker& owner, Chunk* chunk) noexcept;

/// The rest need the owner's lock, and either the owner or a request that it cannot miss.

/// Where the unfinished part of a private log starts.
struct LogStart {
  std::byte* record;
  Chunk* chunk;
  bool claimed;  // The owner runs `record`, or is about to.
};

/// Whether a private log has tasks that the owner has not claimed.
[[nodiscard]] bool has_unclaimed_tasks(const task_log& log) noexcept;

/// Hands the log's unfinished tasks to `graph`.
LogStart mark_shared(task_log& log, Source& graph) noexcept;

/// Takes back the tasks from `record` on. The owner's wait, if it is in one, claims the first.
void mark_private(task_log& log, std::byte* record, Chunk* chunk) noexcept;

/// The seam to the layer that knows about dependences, which defines these two.
/// Makes a private log a graph.
Source& share_log(task_log& log, Worker& owner);
/// Tells a shared log's graph of new records, and returns whether it has work.
bool refresh_log(task_log& log) noexcept;

}  // namespace heddle::sched
