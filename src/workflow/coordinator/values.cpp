#include "workflow/coordinator/values.hpp"

#include <algorithm>

#include "platform/launch.hpp"

namespace heddle::workflow {

/// By default, half of a rank's memory is left for the task that it is running.
Values::Values(const Setup& setup, const Plan& plan, Folder folder, Dropper drop)
    : setup_(setup),
      plan_(plan),
      folder_(std::move(folder)),
      drop_(std::move(drop)),
      budget_(setup.memory > 0 ? setup.memory : platform::node_memory() / 2),
      held_(static_cast<std::size_t>(setup.ranks)) {
  for (Index value = 0; value < plan.values.size(); ++value) {
    readers_left_.push_back(plan.values[value].readers);
    if (plan.values[value].origin == Plan::Origin::saved) {
      homes_[value] = {.holders = {}, .is_in_file = true, .is_recorded = true, .is_written = true};
    }
  }
  readers_to_start_ = readers_left_;
}

std::size_t Values::share_of(Index shape) const {
  return setup_.shapes[shape].bytes() / static_cast<std::size_t>(setup_.shapes[shape].parts());
}

fs::path Values::file_of(Index value) const { return folder_.value(plan_.values[value].identity); }

/// A value that the task would take over counts twice, since that also spares a copy.
Nearness Values::nearness(Index task) const {
  Nearness bytes;
  for (const Plan::Use& use : plan_.uses[task]) {
    if (const auto found = homes_.find(use.read); found != homes_.end()) {
      for (const int rank : found->second.holders) {
        bytes[rank] += share_of(found->second.shape) * (readers_left_[use.read] == 1 ? 2 : 1);
      }
    }
  }
  return bytes;
}

void Values::fetch(Index value, const Parameter& parameter, const std::vector<int>& gang,
                   Operand& out) {
  if (plan_.values[value].origin == Plan::Origin::input) {
    out.source_file = plan_.texts[value];
    return;
  }
  if (--readers_to_start_[value] == 0 && !plan_.values[value].is_result) {
    unsaved.erase(value);
  }
  Home& found = home(value);
  if (found.holders.empty()) {
    out.source_file = parameter.kind == Kind::own ? file_of(value) / exported_name : file_of(value);
    return;
  }
  out.source = value;
  out.source_shape = found.shape;
  out.holders = found.holders;
  // Any component may scribble on what it reads, so only the last reader gets the original.
  out.is_in_place = readers_left_[value] == 1 && !found.is_wanted && found.holders == gang &&
                    found.shape == parameter.shape &&
                    setup_.shapes[found.shape].parts() == std::ssize(gang);
  if (out.is_in_place) {
    leave_memory(found);
  }
}

void Values::place(Index value, const Parameter& parameter, const std::vector<int>& gang,
                   Operand& out) {
  const bool is_read = readers_left_[value] > 0;
  const bool is_result = plan_.values[value].is_result;
  if (!is_read && !is_result) {
    return;
  }
  const auto has_room = [&](int rank) {
    return held_[static_cast<std::size_t>(rank)] + share_of(parameter.shape) <= budget_;
  };
  Home& made = homes_[value];
  if (is_read && parameter.kind == Kind::array && !setup_.exchanges_files &&
      std::ranges::all_of(gang, has_room)) {
    made.shape = parameter.shape;
    made.holders = gang;
    for (const int rank : gang) {
      held_[static_cast<std::size_t>(rank)] += share_of(made.shape);
    }
    out.kept_as = value;
  }
  if (is_result || made.holders.empty()) {
    out.target_file = file_of(value);
    made.is_in_file = true;
    made.is_recorded = out.is_recorded = is_result;
  }
  unsaved.insert(value);
}

void Values::leave_memory(Home& home) {
  for (const int rank : std::exchange(home.holders, {})) {
    held_[static_cast<std::size_t>(rank)] -= share_of(home.shape);
  }
}

void Values::finish_reading(Index value) {
  --readers_left_[value];
  free_if_unused(value);
}

void Values::free_if_unused(Index value) {
  const auto found = homes_.find(value);
  if (found == homes_.end() || readers_left_[value] > 0 || found->second.is_wanted) {
    return;
  }
  Home& dead = found->second;
  drop_(value, dead.holders);
  leave_memory(dead);
  if (plan_.values[value].is_result) {
    return;
  }
  if (dead.is_recorded) {
    obsolete.push_back(value);
  } else if (std::error_code ignored; dead.is_in_file) {
    fs::remove_all(file_of(value), ignored);
  }
  homes_.erase(found);
}

}  // namespace heddle::workflow
