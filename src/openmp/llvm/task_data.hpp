// The data of a task, as Clang's code sees it:  [Preamble][TaskData, privates][shareds]
#pragma once

#include <cstddef>
#include <cstdint>

#include "openmp/llvm/abi.hpp"

namespace heddle::openmp::llvm {

struct TaskData;
using Routine = int (*)(ThreadId, TaskData*);

/// The runtime's own fields.
struct Preamble {
  // The compiler's flags.
  static constexpr std::uint16_t tied = 1;
  static constexpr std::uint16_t is_final = 2;
  static constexpr std::uint16_t has_destructors = 8;
  static constexpr std::uint16_t has_priority = 32;
  static constexpr std::uint16_t compiler_flags = 0xff;
  // The runtime's.
  static constexpr std::uint16_t on_heap = 0x100;
  static constexpr std::uint16_t running = 0x200;
  static constexpr std::uint16_t resubmitted = 0x400;
  static constexpr std::uint16_t for_ompss = 0x800;

  [[nodiscard]] bool is(std::uint16_t any) const noexcept { return (flags & any) != 0; }

  std::uint16_t flags;
  std::uint16_t alignment;
  std::uint32_t bytes;  // From the TaskData on.
  deps::Event* event;
};

struct TaskData {
  void* shareds;
  Routine routine;
  std::int32_t part;  // Where an untied task goes on.
  Routine destroy_privates;
  std::int32_t priority;

  [[nodiscard]] Preamble& preamble() noexcept { return reinterpret_cast<Preamble*>(this)[-1]; }
};

/// All but its dependences and its `if` clause.
TaskSpec spec_of(TaskData& data) noexcept;
/// In the parent's log if possible, and otherwise on the heap.
TaskData* allocate_task(Task& parent, std::uint16_t flags, std::size_t bytes,
                        std::size_t alignment) noexcept;
/// Runs or defers a task that was allocated last, and frees it afterwards.
void submit(TaskData& data, std::span<const Dependence> dependences, bool is_undeferred) noexcept;
/// For one that will not run. It calls no destructors.
void release(Task& parent, TaskData& data) noexcept;

/// For a task that OmpSs code has announced.
TaskData* allocate_for_ompss(int flags, std::size_t own_bytes, std::size_t shared_bytes,
                             Routine routine) noexcept;
void submit_to_ompss(TaskData& data) noexcept;

}  // namespace heddle::openmp::llvm
