#include "graph_builder.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "catalogue.hpp"

namespace heddle::report {
namespace {

Id next_id(const auto& items) {
  if (items.size() >= none) {
    throw std::invalid_argument("it has more than 4 billion tasks or dependences");
  }
  return static_cast<Id>(items.size());
}

}  // namespace

void GraphBuilder::reserve(std::size_t tasks) {
  progress_.reserve(tasks);
  run_.tasks.reserve(tasks);
  run_.task_edges.reserve(2 * tasks);
  run_.strands.reserve(2 * tasks);
  run_.strand_edges.reserve(4 * tasks);
}

Id GraphBuilder::add_free_task(Task task, Id creator) {
  const Id id = next_id(run_.tasks);
  task.first_predecessor = next_id(run_.task_edges);
  run_.tasks.push_back(task);
  progress_.push_back({.creator = creator});
  return id;
}

Id GraphBuilder::add_part(Handle scope, Task task, Id creator) {
  const Id id = add_free_task(task, creator);
  progress_[id].scope = scope_of(scope);
  scopes_[progress_[id].scope].tasks.push_back(id);
  return id;
}

Id GraphBuilder::add_task(Handle handle, Task task, Id creator,
                          std::span<const deps::Access> accesses) {
  Scope& scope = scopes_[scope_of(handle)];
  const std::span<const Id> predecessors =
      accesses.empty() ? std::span<const Id>{} : scope.history.conflicts(accesses);
  const Id id = add_part(handle, task, creator);
  if (!accesses.empty()) {
    scope.history.record(id);
    add_exclusions(id, scope, accesses);
    run_.is_approximate = run_.is_approximate || scope.history.is_approximate();
  }
  add_predecessors(id, predecessors);
  return id;
}

Id GraphBuilder::add_join(std::span<const Id> predecessors) {
  const Id id = add_free_task({.name = Catalogue::join_name}, none);
  add_predecessors(id, predecessors);
  return id;
}

void GraphBuilder::add_predecessors(Id task, std::span<const Id> predecessors) {
  run_.task_edges.insert(run_.task_edges.end(), predecessors.begin(), predecessors.end());
  run_.dependence_count += predecessors.size();
  set_stage(task, Stage::blocked);
  look_at(task);
  ended_joins_.clear();  // Nothing follows a new one yet.
}

void GraphBuilder::add_exclusions(Id task, Scope& scope, std::span<const deps::Access> accesses) {
  for (const deps::Access& access : accesses) {
    if (access.group == deps::groups::commutative || access.group == deps::groups::taking_turns) {
      const auto [entry, is_new] =
          scope.exclusions.try_emplace(access.bytes.base, exclusion_count_);
      exclusion_count_ += is_new ? 1 : 0;
      run_.exclusions[task].push_back(entry->second);
      progress_[task].takes_turns = true;
    }
  }
}

void GraphBuilder::set_stage(Id task, Stage stage) noexcept {
  Progress& progress = progress_[task];
  const auto count = [&](std::ptrdiff_t change) {
    if (progress.stage == Stage::ready && !progress.takes_turns) {
      ledger_.counts.ready += change;
    } else if (progress.stage <= Stage::ready) {
      ledger_.counts.blocked += change;
    }
  };
  count(-1);
  progress.stage = stage;
  count(1);
}

/// A join that it finds free has ended, and is left in `ended_joins_`.
void GraphBuilder::look_at(Id task) {
  Progress& progress = progress_[task];
  if (progress.stage != Stage::blocked) {
    return;
  }
  const std::span<const Id> predecessors = run_.predecessors_of_task(task);
  for (; progress.predecessors_seen < predecessors.size(); ++progress.predecessors_seen) {
    Progress& earlier = progress_[predecessors[progress.predecessors_seen]];
    if (earlier.stage != Stage::ended) {
      progress.next_blocked = std::exchange(earlier.first_blocked, task);
      return;
    }
  }
  set_stage(task, Stage::ready);
  if (run_.tasks[task].name == Catalogue::join_name) {
    begin_task(task);
    add_strand({.start = ledger_.now(), .task = task, .name = Catalogue::join_name});
    set_stage(task, Stage::ended);
    ended_joins_.push_back(task);
  }
}

void GraphBuilder::end_task(Id task) {
  set_stage(task, Stage::ended);
  while (true) {
    for (Id blocked = std::exchange(progress_[task].first_blocked, none); blocked != none;) {
      look_at(std::exchange(blocked, progress_[blocked].next_blocked));
    }
    if (ended_joins_.empty()) {
      return;
    }
    task = ended_joins_.back();
    ended_joins_.pop_back();
  }
}

std::size_t GraphBuilder::siblings_of(Id task) const noexcept {
  const Id scope = progress_[task].scope;
  return scope != none ? scopes_[scope].tasks.size() : 1;
}

void GraphBuilder::begin_task(Id task) {
  claim(task);
  follow(progress_[task].creator);
  follow_tasks(run_.predecessors_of_task(task));
}

void GraphBuilder::follow(Id strand) {
  if (strand != none) {
    followed_.push_back(strand);
  }
}

void GraphBuilder::follow_tasks(std::span<const Id> tasks) {
  for (const Id task : tasks) {
    if (progress_[task].stage == Stage::ended) {
      follow(run_.tasks[task].last_strand);
    }
  }
}

void GraphBuilder::follow_scope(Handle scope) {
  const auto found = scope_numbers_.find(scope);
  if (found == scope_numbers_.end()) {
    return;
  }
  const std::vector<Id>& tasks = scopes_[found->second].tasks;
  for (const Id task : tasks) {
    if (progress_[task].stage <= Stage::ready) {  // It was cancelled.
      end_task(task);
    }
  }
  follow_tasks(tasks);
  release(scope);
}

Id GraphBuilder::add_strand(Strand strand) {
  const Id id = next_id(run_.strands);
  strand.first_predecessor = next_id(run_.strand_edges);
  run_.strands.push_back(strand);
  run_.strand_edges.insert(run_.strand_edges.end(), followed_.begin(), followed_.end());
  followed_.clear();
  if (strand.task != none) {
    Task& task = run_.tasks[strand.task];
    task.first_strand = std::min(task.first_strand, id);
    task.last_strand = id;
  }
  return id;
}

std::vector<Id> GraphBuilder::conflicts(Handle scope, std::span<const deps::Access> accesses) {
  const std::span<const Id> tasks = scopes_[scope_of(scope)].history.conflicts(accesses);
  return {tasks.begin(), tasks.end()};
}

void GraphBuilder::hand_over(Handle scope, Handle heir) {
  const Id from = scope_of(scope);
  const Id to = scope_of(heir);
  if (from != to) {
    for (const Id task : scopes_[from].tasks) {
      progress_[task].scope = to;
      scopes_[to].tasks.push_back(task);
    }
    release(scope);
  }
}

Id GraphBuilder::scope_of(Handle handle) {
  const auto [entry, is_new] = scope_numbers_.try_emplace(handle);
  if (is_new) {
    if (free_scopes_.empty()) {
      free_scopes_.push_back(next_id(scopes_));
      scopes_.emplace_back([this](std::span<const Id> tasks) { return add_join(tasks); });
    }
    entry->second = free_scopes_.back();
    free_scopes_.pop_back();
  }
  return entry->second;
}

void GraphBuilder::release(Handle handle) {
  const Id number = scope_numbers_.extract(handle).mapped();
  Scope& scope = scopes_[number];
  scope.tasks.clear();
  scope.history.clear();
  if (!scope.exclusions.empty()) {
    scope.exclusions = {};
  }
  free_scopes_.push_back(number);
}

}  // namespace heddle::report
