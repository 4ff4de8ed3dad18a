// `taskloop`. The compiler fills in one task as a pattern, which is copied for each chunk.
#include "openmp/taskloop.hpp"

#include <cstring>
#include <memory>

#include "openmp/llvm/task_data.hpp"

namespace heddle::openmp::llvm {
namespace {

/// Constructs a copy's privates, and tells it whether it has the last iteration.
using Duplicator = void (*)(TaskData* copy, TaskData* pattern, int is_last);

std::byte* bytes_of(void* pointer) noexcept { return static_cast<std::byte*>(pointer); }

/// A task's bytes, away from the log that its copies go to.
class Pattern {
 public:
  Pattern(TaskData& original, const std::uint64_t* lower, const std::uint64_t* upper,
          const Iterations& iterations)
      : preamble_(original.preamble()),
        block_({.bytes = preamble_.bytes, .alignment = preamble_.alignment}),
        shareds_at_(bytes_of(original.shareds) - bytes_of(&original)),
        lower_at_(reinterpret_cast<const std::byte*>(lower) - bytes_of(&original)),
        upper_at_(reinterpret_cast<const std::byte*>(upper) - bytes_of(&original)),
        iterations_(iterations) {
    preamble_.flags &= Preamble::compiler_flags;
    std::memcpy(block_.data(), &original, preamble_.bytes);
    data().shareds = block_.data() + shareds_at_;
  }

  [[nodiscard]] TaskData& data() const noexcept {
    return *reinterpret_cast<TaskData*>(block_.data());
  }

  /// A new task of the running one, which is still to be submitted.
  [[nodiscard]] TaskData& copy(Span span) const noexcept {
    return fill(allocate_task(*running_task, preamble_.flags, preamble_.bytes, preamble_.alignment),
                span);
  }

  /// What stamp() needs, with the preamble in front.
  [[nodiscard]] Layout layout() const noexcept {
    return {.bytes = preamble_.alignment + preamble_.bytes, .alignment = preamble_.alignment};
  }
  TaskData* stamp(std::byte* room, Span span) const noexcept {
    auto* task = reinterpret_cast<TaskData*>(room + preamble_.alignment);
    task->preamble() = preamble_;
    return &fill(task, span);
  }

 private:
  TaskData& fill(TaskData* task, Span span) const noexcept {
    const std::uint64_t lower = iterations_.at(span.begin);
    const std::uint64_t upper = iterations_.at(span.end - 1);
    std::memcpy(task, block_.data(), preamble_.bytes);
    task->shareds = bytes_of(task) + shareds_at_;
    std::memcpy(bytes_of(task) + lower_at_, &lower, sizeof lower);
    std::memcpy(bytes_of(task) + upper_at_, &upper, sizeof upper);
    return *task;
  }

  Preamble preamble_;
  Block block_;
  std::ptrdiff_t shareds_at_;
  std::ptrdiff_t lower_at_;
  std::ptrdiff_t upper_at_;
  Iterations iterations_;
};

Grain grain_of(int clause, std::uint64_t amount, bool is_strict) noexcept {
  constexpr int grainsize = 1;
  if (clause == 0 || amount == 0) {
    return {};
  }
  const Grain::Kind by_size = is_strict ? Grain::Kind::strict_size : Grain::Kind::size;
  return {.kind = clause == grainsize ? by_size : Grain::Kind::tasks, .amount = amount};
}

/// Clang counts from zero, and gives an empty loop a last iteration of -1, or less.
Iterations iterations_of(std::uint64_t lower, std::uint64_t upper, std::int64_t step) noexcept {
  return Iterations::through(static_cast<std::int64_t>(lower), static_cast<std::int64_t>(upper),
                             step);
}

}  // namespace

HEDDLE_ENTRY void __kmpc_taskloop_5(const Location*, ThreadId, TaskData* original, int if_clause,
                                    const std::uint64_t* lower, const std::uint64_t* upper,
                                    std::int64_t step, int nogroup, int clause,
                                    std::uint64_t amount, int is_strict, Duplicator duplicate) {
  const Iterations iterations = iterations_of(*lower, *upper, step);
  const auto pattern = std::make_shared<const Pattern>(*original, lower, upper, iterations);
  TaskSpec spec = spec_of(*original);
  spec.is_undeferred = if_clause == 0;
  // The duplicator builds each copy's privates from the variables, and not from the pattern.
  if (original->preamble().is(Preamble::has_destructors)) {
    original->destroy_privates(any_thread, original);
  }
  release(*running_task, *original);

  if (nogroup == 0) {
    begin_group();
  }
  const Cuts cuts(iterations.count, grain_of(clause, amount, is_strict != 0));
  if (duplicate == nullptr && cuts.are_worth_bundling()) {
    const auto code = reinterpret_cast<std::uintptr_t>(pattern->data().routine);
    spawn_in_bundles(spec, code, pattern->layout(), cuts,
                     [pattern](std::byte* room, Span span) { return pattern->stamp(room, span); });
  } else {
    for (std::uint64_t number = 0; number < cuts.tasks(); ++number) {
      TaskData& task = pattern->copy(cuts.of(number));
      if (duplicate != nullptr) {
        duplicate(&task, &pattern->data(), number + 1 == cuts.tasks() ? 1 : 0);
      }
      submit(task, {}, spec.is_undeferred);
    }
  }
  if (nogroup == 0) {
    end_group_and_reduce();
  }
}

HEDDLE_ENTRY void __kmpc_taskloop(const Location* location, ThreadId thread, TaskData* original,
                                  int if_clause, const std::uint64_t* lower,
                                  const std::uint64_t* upper, std::int64_t step, int nogroup,
                                  int clause, std::uint64_t amount, Duplicator duplicate) {
  __kmpc_taskloop_5(location, thread, original, if_clause, lower, upper, step, nogroup, clause,
                    amount, 0, duplicate);
}

}  // namespace heddle::openmp::llvm
