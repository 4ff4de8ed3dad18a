// Reductions of worksharing constructs, and of tasks.
#include <cstring>
#include <memory>
#include <vector>

#include "openmp/llvm/abi.hpp"
#include "platform/address.hpp"

namespace heddle::openmp::llvm {
namespace {

/// How the compiler's code is to fold a thread's copy into the variable.
enum Method : int { plainly = 1, atomically = 2 };

bool is_alone() noexcept { return Task::current().team->size() == 1; }

Method method_for(const Location* location) noexcept {
  constexpr int can_be_atomic = 0x10;
  const bool is_atomic = location != nullptr && (location->flags & can_be_atomic) != 0;
  return is_atomic && !is_alone() ? atomically : plainly;
}

/// One variable of a task reduction, as the compiler describes it.
struct Input {
  void* shared;
  void* original;
  std::size_t bytes;
  void (*initialise)(void* copy, void* original);
  void (*destroy)(void* copy);
  void (*combine)(void* into, void* copy);
  std::uint32_t flags;
};

/// Before Clang 11 there was no `original`.
struct OldInput {
  void* shared;
  std::size_t bytes;
  decltype(Input::initialise) initialise;
  decltype(Input::destroy) destroy;
  decltype(Input::combine) combine;
  std::uint32_t flags;
};

Input as_input(const Input& input) noexcept { return input; }
Input as_input(const OldInput& old) noexcept {
  return {old.shared, nullptr, old.bytes, old.initialise, old.destroy, old.combine, old.flags};
}

/// A copy for each thread, which that thread initialises when it first needs it.
class Variable {
 public:
  Variable(const Input& input, std::uint32_t threads)
      : input_(input),
        stride_(detail::round_up(input.bytes + 1, platform::cache_distance)),
        copies_({.bytes = stride_ * threads, .alignment = platform::cache_distance}),
        is_used_(threads) {}

  /// Whether `address` is the variable, or any thread's copy.
  [[nodiscard]] bool is_at(const void* address) const noexcept {
    const auto offset = platform::address_of(address) - platform::address_of(copies_.data());
    return address == input_.shared || address == input_.original ||
           offset < stride_ * is_used_.size();
  }

  void* copy_for(std::size_t rank) {
    void* copy = copies_.data() + (rank * stride_);
    if (is_used_[rank] == 0) {
      is_used_[rank] = 1;
      std::memset(copy, 0, input_.bytes);
      if (input_.initialise != nullptr) {
        input_.initialise(copy, input_.original != nullptr ? input_.original : input_.shared);
      }
    }
    return copy;
  }

  void combine() {
    for (std::size_t rank = 0; rank < is_used_.size(); ++rank) {
      if (is_used_[rank] == 0) {
        continue;
      }
      input_.combine(input_.shared, copy_for(rank));
      if (input_.destroy != nullptr) {
        input_.destroy(copy_for(rank));
      }
    }
  }

 private:
  Input input_;
  std::size_t stride_;
  Block copies_;
  std::vector<char> is_used_;  // By rank. Not bool, whose elements would share bytes.
};

struct Variables final : Reductions {
  std::vector<Variable> all;
};

Variables* variables_of(const TaskGroup& group) noexcept {
  return dynamic_cast<Variables*>(group.reductions.get());
}

TaskGroup* register_reductions(int count, const auto* inputs) {
  const Task& task = Task::current();
  auto variables = std::make_unique<Variables>();
  for (const auto& input : std::span(inputs, static_cast<std::size_t>(count))) {
    variables->all.emplace_back(as_input(input), task.team->size());
  }
  task.group().reductions = std::move(variables);
  return &task.group();
}

/// `reduction(task, ...)`. Each member's tasks reduce into that member's own copy.
TaskGroup* begin_implicit_group(int count, const auto* inputs) {
  begin_group().is_implicit = true;
  return register_reductions(count, inputs);
}

}  // namespace

void end_group_and_reduce() noexcept {
  const std::unique_ptr<TaskGroup> group = end_group();
  if (Variables* variables = variables_of(*group)) {
    for (Variable& variable : variables->all) {
      variable.combine();
    }
  }
}

HEDDLE_ENTRY int __kmpc_reduce_nowait(const Location* location) {
  const Method method = method_for(location);
  if (method == plainly) {
    Member::current().region.reduction_lock.lock();
  }
  return method;
}

HEDDLE_ENTRY void __kmpc_end_reduce_nowait(const Location* location) {
  if (method_for(location) == plainly) {
    Member::current().region.reduction_lock.unlock();
  }
}

HEDDLE_ENTRY int __kmpc_reduce(const Location* location) { return __kmpc_reduce_nowait(location); }

HEDDLE_ENTRY void __kmpc_end_reduce(const Location* location) {
  __kmpc_end_reduce_nowait(location);
  Member::current().barrier();
}

HEDDLE_ENTRY TaskGroup* __kmpc_taskred_init(ThreadId, int count, const Input* inputs) {
  return register_reductions(count, inputs);
}

HEDDLE_ENTRY TaskGroup* __kmpc_task_reduction_init(ThreadId, int count, const OldInput* inputs) {
  return register_reductions(count, inputs);
}

HEDDLE_ENTRY TaskGroup* __kmpc_taskred_modifier_init(const Location*, ThreadId,
                                                     int /*is_workshare*/, int count,
                                                     const Input* inputs) {
  return begin_implicit_group(count, inputs);
}

HEDDLE_ENTRY TaskGroup* __kmpc_task_reduction_modifier_init(const Location*, ThreadId,
                                                            int /*is_workshare*/, int count,
                                                            const OldInput* inputs) {
  return begin_implicit_group(count, inputs);
}

HEDDLE_ENTRY void __kmpc_task_reduction_modifier_fini() { end_group_and_reduce(); }

HEDDLE_ENTRY void* __kmpc_task_reduction_get_th_data(ThreadId, const TaskGroup* group,
                                                     const void* address) {
  const Task& task = Task::current();
  for (group = group != nullptr ? group : &task.group(); group != nullptr; group = group->outer) {
    Variables* variables = variables_of(*group);
    for (Variable& variable : variables != nullptr ? variables->all : std::span<Variable>()) {
      if (variable.is_at(address)) {
        return variable.copy_for(task.rank);
      }
    }
  }
  stop("an in_reduction clause names a variable that no enclosing construct reduces");
}

}  // namespace heddle::openmp::llvm
