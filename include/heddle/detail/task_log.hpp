// The part of the scheduler that is compiled into users' code: a scope's log of tasks, and the
// owner's half of the steal protocol. src/sched/steal.md explains the protocol.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <heddle/detail/config.hpp>
#include <heddle/detail/region.hpp>
#include <new>

namespace heddle::sched {
class Source;
class Worker;
struct Chunk;
}  // namespace heddle::sched

namespace heddle::detail {

/// A value that one thread writes, and that others may watch.
template <class T>
class single_writer {
 public:
  constexpr explicit single_writer(T value) noexcept : value_(value) {}

  /// The writer only. A plain load, which the compiler may fold into the instruction that uses it.
  [[nodiscard]] T get() const noexcept { return value_; }

  /// The writer only. Pairs with observe().
  void publish(T value) noexcept { __atomic_store_n(&value_, value, __ATOMIC_RELEASE); }

  /// Any thread.
  [[nodiscard]] T observe() const noexcept { return __atomic_load_n(&value_, __ATOMIC_ACQUIRE); }

 private:
  T value_;
};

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
  std::byte* next;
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

  frame* below;                      // Changes only under the worker's lock.
  std::atomic<std::uint32_t> flags;  // Likewise.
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
  std::atomic<std::uint32_t> request{raised};
  sched::Worker* worker = nullptr;
};

// initial-exec: the default model would cost a function call for each use.
extern HEDDLE_API __thread thread_state this_thread __attribute__((tls_model("initial-exec")));

/// The owner's check after it has published a change. Only the compiler is fenced: a thief makes
/// up for that with membarrier.
[[nodiscard]] inline std::uint32_t pending_request() noexcept {
  protocol_step();
  std::atomic_signal_fence(std::memory_order_seq_cst);
  // acquire: the owner's next steps must stay behind the check.
  return this_thread.request.load(std::memory_order_acquire);
}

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
  /// Where the next record goes.
  single_writer<std::byte*> tail;
  /// The end of the room at `tail`; null during a wait, when no task may be added.
  single_writer<std::byte*> limit;

  /// Set up on demand, so that a short private scope does not pay for it.
  struct {
    sched::Source* graph;
    sched::Chunk* head_chunk;
    std::byte* limit;  // Kept during a wait.
    std::uint32_t chunk_count;
  } extension;

  alignas(record_alignment) std::byte buffer[inline_bytes + link_bytes];

  // `extension` and `buffer` are written before they are read.
  // NOLINTNEXTLINE(*-member-init)
  task_log() noexcept
      : frame{.below = this_thread.top.get(), .flags = 0},
        head(buffer),
        tail(buffer),
        limit(buffer + inline_bytes) {}

  /// Whether a thief, a failure or a full buffer has taken this log off the inline path.
  [[nodiscard]] bool disturbed() const noexcept {
    const std::uint32_t request = pending_request();
    // relaxed: this thread took the worker's lock after the thief, or `request` is still raised.
    return (request | flags.load(std::memory_order_relaxed)) != 0;
  }
};

// The out-of-line halves of `scope`'s operations.

/// Checks the caller, and makes room at `tail`. May run earlier tasks to stay in bounds.
HEDDLE_API void make_room(task_log& log, std::size_t bytes);
/// Answers a request seen after a record was added. If it throws, the record is withdrawn.
HEDDLE_API void announce(task_log& log, std::byte* added);
/// Says that the record just added has a priority. If it throws, the record is withdrawn.
HEDDLE_API void announce_priority(task_log& log, std::byte* added);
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
