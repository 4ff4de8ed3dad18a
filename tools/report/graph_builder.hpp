#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <unordered_map>
#include <vector>

#include "deps/history.hpp"
#include "ledger.hpp"
#include "run.hpp"

namespace heddle::report {

/// Builds a run's two graphs, of tasks and of strands, as its events come in order of time. It
/// derives the dependences from the tasks' accesses, since the run itself may not have needed them.
class GraphBuilder {
 public:
  using Handle = std::uint64_t;

  GraphBuilder(Run& run, Ledger& ledger) : run_(run), ledger_(ledger) {}

  /// Room that stays unused costs nothing, while growing would copy gigabytes.
  void reserve(std::size_t tasks);

  /// One that is ready or blocked, until begin_task(). `creator` is the strand that spawned it.
  Id add_task(Handle handle, Task task, Id creator, std::span<const deps::Access> accesses);
  /// One that starts at once, and that a wait for `scope` awaits.
  Id add_part(Handle scope, Task task, Id creator);
  /// One that nothing awaits.
  Id add_free_task(Task task, Id creator);

  [[nodiscard]] bool is_ready(Id task) const noexcept {
    return progress_[task].stage == Stage::ready;
  }
  /// How many tasks its scope has had since the last wait.
  [[nodiscard]] std::size_t siblings_of(Id task) const noexcept;

  /// It is no longer waiting, although its strand comes later.
  void claim(Id task) noexcept { set_stage(task, Stage::running); }

  /// These three say what the next strand follows.
  void begin_task(Id task);
  void follow(Id strand);
  void follow_tasks(std::span<const Id> tasks);
  /// The same for all of a scope's tasks, which are then forgotten. It must come first.
  void follow_scope(Handle scope);

  /// It is the task's latest, unless it has none.
  Id add_strand(Strand strand);
  void end_task(Id task);

  std::vector<Id> conflicts(Handle scope, std::span<const deps::Access> accesses);
  void hand_over(Handle scope, Handle heir);

 private:
  enum class Stage : std::uint8_t { blocked, ready, running, ended };

  /// A blocked task is in the list of the first predecessor that has not ended.
  struct Progress {
    Id creator = none;
    Id scope = none;
    Id predecessors_seen = 0;
    Id first_blocked = none;
    Id next_blocked = none;
    Stage stage = Stage::running;
    bool takes_turns = false;  // It is commutative, so being ready may not be enough.
  };

  struct Scope {
    explicit Scope(deps::History::JoinMaker make_join) : history(std::move(make_join)) {}

    std::vector<Id> tasks;
    deps::History history;
    std::unordered_map<std::uintptr_t, Id> exclusions;  // By the address of the data.
  };

  Id scope_of(Handle handle);
  void release(Handle handle);
  Id add_join(std::span<const Id> predecessors);
  void add_predecessors(Id task, std::span<const Id> predecessors);
  void add_exclusions(Id task, Scope& scope, std::span<const deps::Access> accesses);
  void set_stage(Id task, Stage stage) noexcept;
  void look_at(Id task);

  Run& run_;
  Ledger& ledger_;
  std::vector<Progress> progress_;
  std::vector<Id> followed_;
  std::vector<Id> ended_joins_;

  std::deque<Scope> scopes_;
  std::vector<Id> free_scopes_;
  std::unordered_map<Handle, Id> scope_numbers_;
  Id exclusion_count_ = 0;
};

/// Marks the longest chain of strands, and adds up the work of each kind.
void measure(Run& run);

}  // namespace heddle::report
