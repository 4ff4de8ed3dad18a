// `cancel` and its cancellation points. Without OMP_CANCELLATION, nothing is ever cancelled.
#pragma once

#include "openmp/region.hpp"

namespace heddle::openmp {

enum class Construct : std::uint8_t { region, workshare, task_group };

[[nodiscard]] inline bool is_cancelled(Construct construct) noexcept {
  const Task& task = Task::current();
  switch (construct) {
    case Construct::region:
      return task.team->is_cancelled();
    case Construct::workshare:
      return task.member.workshare_is_cancelled();
    default:
      return task.is_cancelled();
  }
}

/// True if the caller must now go to the construct's end.
inline bool cancel(Construct construct) noexcept {
  const Task& task = Task::current();
  if (!task.is(Task::cancellable)) {
    return false;
  }
  if (construct == Construct::region) {
    task.team->cancel();
  } else if (construct == Construct::workshare) {
    task.member.cancel_workshare();
  } else if (!task.group().is_root()) {
    task.group().cancel();
  }
  return true;
}

}  // namespace heddle::openmp
