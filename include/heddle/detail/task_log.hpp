// The part of the scheduler that is compiled into users' code: a scope's log of tasks, and the
// owner's half of the steal protocol. src/sched/steal.md explains the protocol.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <heddle/detail/config.hpp>
#include <heddle/detail/copies.hpp>
#include <heddle/detail/region.hpp>
#include <heddle/detail/watched.hpp>
#include <new>

namespace heddle::sched {
class Source;
class Worker;
struct Chunk;
}  // namespace heddle::sched

namespace heddle::detail {

struct record;
class inspector;

/// What can be done with one type of task record.
struct record_kind {
  /// Calls the task and destroys its arguments.
  void (*run)(record& task) noexcept;
  /// Destroys the arguments of a task that will not run.
  void (*discard)(record& task) noexcept;
  /// Any thread, even during or after run().
  void (*describe)(const record& task, description& out) noexcept;
  /// The user's function that `run` calls. Null if `run` itself is as good a name.
  std::uintptr_t (*code)(const record& task) noexcept;
  /// Null if it declares nothing.
  void (*inspect)(const record& task, inspector& out);
};

/// The start of every entry in a log.
struct record {
  const record_kind* kind;  // Null for a link to the log's next chunk.
  std::size_t size;         // How far on the next entry is. For a link, that may wrap around.

  [[nodiscard]] std::byte* next() const noexcept {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a link leads to another allocation.
    return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(this) + size);
  }
  void end_at(const std::byte* end) noexcept {
    size = reinterpret_cast<std::uintptr_t>(end) - reinterpret_cast<std::uintptr_t>(this);
  }
};

inline constexpr std::size_t record_alignment = 16;
inline constexpr std::size_t smallest_record = 32;  // Bounds the tasks that a full log holds.

inline record& record_at(std::byte* address) noexcept {
  return *std::launder(reinterpret_cast<record*>(address));
}

/// An entry in a thread's chain of open scopes and running tasks, newest first.
struct frame {
  // Any flag sends the owner to the out-of-line path.
  static constexpr std::uint32_t extended = 1;  // A log whose `extension` is set up.
  static constexpr std::uint32_t shared = 2;    // A log that has become a graph.
  static constexpr std::uint32_t task = 4;      // Not a log, but a sched::TaskFrame.
  static constexpr std::uint32_t forked = 8;    // In use when this process was forked.
  static constexpr std::uint32_t team = 16;     // A sched::TeamLog.

  frame* below;     // Changes only under the worker's lock.
  flag_word flags;  // Likewise.
};

struct thread_state {
  /// Raised by thieves, and lowered only by this thread. It starts raised, so that the thread's
  /// first spawn joins the pool.
  static constexpr std::uint32_t raised = 1;
  /// Only teams have used the pool so far, and its threads start with the first other task.
  static constexpr std::uint32_t unstaffed = 2;
  /// Some scope has left data on a device, so any new task may need it fetched.
  static constexpr std::uint32_t watched = 4;
  /// The run is traced, checked or shuffled. `raised` then stays set too.
  static constexpr std::uint32_t observed = 8;

  single_writer<frame*> top{nullptr};
  flag_word request{raised};
  sched::Worker* worker = nullptr;
};

// initial-exec: the default model would cost a function call for each use.
extern HEDDLE_API __thread thread_state this_thread __attribute__((tls_model("initial-exec")));

/// The same variable, for a scope's end. Under one name, GCC would keep its offset in a register
/// beside the function's results, and every call would pay for saving that register.
extern HEDDLE_API __thread thread_state this_thread_again __asm__("_ZN6heddle6detail11this_threadE")
    __attribute__((tls_model("initial-exec")));

/// The owner's check after it has published a change.
[[nodiscard]] inline std::uint32_t pending_request() noexcept { return watch(this_thread.request); }

/// After a call whose return address names the user's line. It keeps that from being a jump.
[[gnu::always_inline]] inline void keep_return_address() noexcept { asm volatile(""); }

/// The tasks of one scope, as records in creation order. They start in `buffer`, and go on in
/// chunks that link records join.
struct task_log : frame {
  static constexpr std::size_t inline_bytes = 128;
  static constexpr std::size_t link_bytes = sizeof(record);  // Kept free past `limit`.

  /// The oldest unfinished record. During a wait the owner has claimed it. While the log is
  /// `shared` it means nothing, but it differs from `tail`: equal, they say that all is done.
  single_writer<std::byte*> head;
  /// The address at which the room at `tail` ends. During a wait it is inverted, and so negative,
  /// and no task can be added.
  single_writer<std::intptr_t> limit;
  /// Where the next record goes.
  single_writer<std::byte*> tail;

  /// Set up on demand, so that a short private scope does not pay for it.
  struct {
    sched::Source* graph;
    sched::Chunk* head_chunk;
    std::uint32_t chunk_count;
  } extension;

  alignas(record_alignment) std::byte buffer[inline_bytes + link_bytes];

  // `extension` and `buffer` are written before they are read.
  // NOLINTNEXTLINE(*-member-init)
  task_log() noexcept
      : frame{},
        head(&buffer[0]),
        limit(reinterpret_cast<std::intptr_t>(buffer + inline_bytes)),
        tail(&buffer[0]) {
    store_pointer_and_zero<frame>(*this, this_thread.top.get());  // `below` and `flags`.
  }

  // These are for the owner.

  /// False on another thread, and in most other tasks; is_waiting() tells the rest.
  [[nodiscard]] bool is_newest() const noexcept { return this_thread.top.get() == this; }
  [[nodiscard]] bool is_waiting() const noexcept { return limit.get() < 0; }
  [[nodiscard]] bool is_empty() const noexcept { return head.get() == tail.get(); }
  /// `bytes` is far below the size of the address space.
  [[nodiscard]] bool has_room(std::size_t bytes) const noexcept {
    const std::uintptr_t end = reinterpret_cast<std::uintptr_t>(tail.get()) + bytes;
    return static_cast<std::intptr_t>(end) <= limit.get();
  }
  void set_limit(const std::byte* end) noexcept {
    limit.publish(reinterpret_cast<std::intptr_t>(end));
  }

  /// Whether a thief, a failure or a full buffer has taken this log off the inline path.
  [[nodiscard, gnu::always_inline]] bool disturbed() const noexcept {
    // This thread took the worker's lock after a thief set `flags`, or `request` is still raised.
    return is_set(this_thread.request, flags);
  }

  /// In a wait. Runs the tasks in creation order. False if resume_wait() must take over.
  [[nodiscard, gnu::always_inline]] bool try_run_inline() noexcept {
    for (std::byte* next = head.get(); next != tail.get();) {
      if (disturbed()) [[unlikely]] {
        return false;
      }
      record& entry = record_at(next);
      entry.kind->run(entry);
      next = record_at(head.get()).next();  // Cheaper than keeping `entry` in a register.
      head.publish(next);
    }
    return true;
  }
};

// The out-of-line halves of `scope`'s operations.

/// Checks the caller, and makes room at `tail`. May run earlier tasks to stay in bounds.
HEDDLE_API void make_room(task_log& log, std::size_t bytes);
/// Answers a request seen after a record of `bytes` was added. If it throws, that is withdrawn.
HEDDLE_API void announce(task_log& log, std::size_t bytes);
/// Says that the record just added has a priority. If it throws, the record is withdrawn.
HEDDLE_API void announce_priority(task_log& log, std::size_t bytes);
HEDDLE_API void wait(task_log& log);
HEDDLE_API void wait_without_flush(task_log& log);
/// Takes over a wait that began inline.
HEDDLE_API void resume_wait(task_log& log);
HEDDLE_API void wait_on(task_log& log, const access* accesses, std::size_t count);
/// Joins the log's tasks and takes it out of the chain.
HEDDLE_API void close(task_log& log);
/// Holds the owner back until no thief is reading the frame that it has just popped.
HEDDLE_API void answer_request() noexcept;
/// From the handler around a task's body: keeps the exception for the wait.
HEDDLE_API void task_threw() noexcept;

}  // namespace heddle::detail
