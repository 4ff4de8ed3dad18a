// The creation of explicit tasks, for both compilers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <heddle/detail/task_record.hpp>
#include <memory>
#include <span>

#include "deps/event.hpp"
#include "openmp/task.hpp"

namespace heddle::openmp {

using Body = void (*)(void*);

/// A team's tasks cannot fail, so the engine never discards one.
void never_discard(detail::record& task) noexcept;
void describe_plain(const detail::record& task, detail::description& out) noexcept;

/// A task with no clause that matters to the runtime. Its data follows it.
struct PlainRecord : detail::record {
  const Environment* environment;
  Body body;

  void call() noexcept { body(this + 1); }

  static const detail::record_kind plain_kind;
};

template <class Plain>
[[gnu::always_inline]] inline void run_plain(detail::record& entry) noexcept {
  auto& plain = static_cast<Plain&>(entry);
  Task& task = running_task->begin_inner(plain.environment, 0);
  plain.call();
  task.end();
}

template <class Plain>
[[gnu::always_inline]] inline void run_likely_plain(detail::record& entry) noexcept {
  if (entry.kind == &Plain::plain_kind) [[likely]] {
    run_plain<Plain>(entry);
  } else {
    entry.kind->run(entry);
  }
}

/// `taskwait`, for the compiler that makes these records. It has their `run` inline, since each
/// call in a level of a recursion brings the processor nearer to mispredicting its returns.
template <class Plain>
[[gnu::always_inline]] inline void taskwait() noexcept {
  Task* task = running_task;
  if (task != nullptr && !task->is_empty()) {
    task->await_children<run_likely_plain<Plain>>();
  }
}

/// Any other task. Its data and dependences usually follow it.
struct FullRecord : PlainRecord {
  void* data;
  deps::Event* event;
  Dependence* dependences;
  int priority;
  std::uint32_t dependence_count : 29;
  std::uint32_t is_final : 1;
  std::uint32_t runs_if_cancelled : 1;
  std::uint32_t owns_dependences : 1;

  static void run(detail::record& entry) noexcept;
  static void describe(const detail::record& entry, detail::description& out) noexcept;
  static void inspect(const detail::record& entry, detail::inspector& out);

  /// For a task whose `body` is the runtime's own. `code` finds the user's.
  static constexpr detail::record_kind kind_with(
      decltype(detail::record_kind::code) code) noexcept {
    return {run, never_discard, describe, code, inspect};
  }

  static const detail::record_kind full_kind;
};

struct TaskSpec {
  Body body = nullptr;
  const detail::record_kind* kind = &FullRecord::full_kind;
  std::span<const Dependence> dependences{};
  deps::Event* event = nullptr;
  int priority = 0;
  bool is_final = false;
  bool is_undeferred = false;
  bool runs_if_cancelled = false;  // The body has destructors to call.
};

/// The size and alignment of a task's data.
struct Layout {
  std::size_t bytes = 0;
  std::size_t alignment = 1;
};

/// Whether a record of `bytes` can go straight to the tail of the parent's log.
[[nodiscard, gnu::always_inline]] inline bool takes_plain(const Task& parent,
                                                          std::size_t bytes) noexcept {
  return parent.mode == 0 && parent.is_newest() && parent.has_room(bytes);
}

/// Adds the record that has been written at the tail.
[[gnu::always_inline]] inline void publish(Task& parent, const detail::record& record) noexcept {
  parent.tail.advance(record.size);
  if (sched::request_is_raised()) [[unlikely]] {
    deps::announce(parent, record);
  }
}

// The general path. A deferred task takes two steps, since the compiler's code writes its data.

[[nodiscard]] bool must_run_now(const Task& parent, const TaskSpec& spec) noexcept;
[[nodiscard]] bool may_defer(const Task& parent, const TaskSpec& spec) noexcept;
/// Whether reserve() may be called.
[[nodiscard]] bool may_reserve(const Task& parent) noexcept;
/// Makes room for a task's data in the parent's log, and for about `dependences`.
std::byte* reserve(Task& parent, Layout layout, std::size_t dependences) noexcept;
/// Adds the reserved task. Its body gets `data`, which need not be what was reserved.
void commit(Task& parent, const TaskSpec& spec, void* data) noexcept;

/// The caller runs the body between these two. The first waits for the task's dependences.
Task& begin_undeferred(Task& parent, const TaskSpec& spec) noexcept;
void end_undeferred(Task& task, const TaskSpec& spec) noexcept;
void run_undeferred(Task& parent, const TaskSpec& spec, void* data) noexcept;

/// Memory from the heap with a given layout.
class Block {
 public:
  explicit Block(Layout layout);
  [[nodiscard]] std::byte* data() const noexcept { return memory_.get(); }
  [[nodiscard]] std::byte* release() noexcept { return memory_.release(); }

 private:
  struct Free {
    void operator()(void* memory) const noexcept { std::free(memory); }
  };
  std::unique_ptr<std::byte, Free> memory_;
};

/// Creates a task whose data `fill` writes.
void spawn(const TaskSpec& spec, Layout layout, const auto& fill) {
  Task& parent = Task::current();
  if (spec.event == nullptr && parent.is_cancelled()) {
    return;
  }
  if (may_defer(parent, spec)) {
    std::byte* data = reserve(parent, layout, spec.dependences.size());
    fill(data);
    commit(parent, spec, data);
  } else {
    const Block block(layout);
    fill(block.data());
    run_undeferred(parent, spec, block.data());
  }
}

/// A task that only orders others.
void spawn_empty(std::span<const Dependence> dependences, bool is_undeferred) noexcept;

}  // namespace heddle::openmp
