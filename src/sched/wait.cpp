#include "sched/wait.hpp"

#include "sched/group.hpp"
#include "sched/team.hpp"

namespace heddle::sched {

bool Wait::admits(const Source& other) const noexcept {
  const bool in_team = reach_.team != nullptr && other.team() == reach_.team;
  if (!in_team && other.is_for_members()) {
    return false;
  }
  if (in_team && reach_.whole_team) {
    return true;
  }
  if (in_team && reach_.group != nullptr && reach_.group->contains(other.loose_within())) {
    return true;
  }
  const void* task = source_ != nullptr ? other.task_within(*source_) : nullptr;
  return task != nullptr && needs(task);
}

bool Wait::may_involve(const Worker& worker) const noexcept {
  if (reach_.whole_team || reach_.group != nullptr) {
    return reach_.team->may_include(worker);
  }
  return source_->was_helped_by(worker);
}

}  // namespace heddle::sched
