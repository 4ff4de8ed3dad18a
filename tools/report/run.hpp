// A recorded run, as everything in the report sees it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "trace_reader.hpp"

namespace heddle::report {

using Id = std::uint32_t;
inline constexpr Id none = std::numeric_limits<Id>::max();

inline double seconds(Nanoseconds time) noexcept { return static_cast<double>(time) / 1e9; }

enum class Category : std::uint8_t { program, join, task, loop, region };

/// A row of the table of tasks.
struct Kind {
  Category category = Category::task;
  std::string name{};
  std::string file{};
  int line = 0;
  std::string named_task{};  // Its `heddle::task`, if it has one.
  std::size_t count = 0;     // Tasks, or the times that a loop or region was run.
  Nanoseconds work = 0;
  Nanoseconds longest = 0;  // Of a task, a piece of a loop, or a thread's part in a region.
  Nanoseconds critical = 0;

  [[nodiscard]] double mean_seconds() const noexcept {
    return seconds(work) / static_cast<double>(count > 0 ? count : 1);
  }
};

/// One label of a kind.
struct Name {
  Id kind = 0;
  std::string label{};
};

/// Also a thread of the program's, a member of a team, a piece of a loop, or a join, which only
/// stands for its predecessors.
struct Task {
  Id name = 0;
  Id parent = none;
  Id first_predecessor = 0;
  Id first_strand = none;  // None if it never ran.
  Id last_strand = none;
  std::int32_t priority = 0;
  Nanoseconds work = 0;  // Without its children's, and without waits.
};

/// Code that ran without a spawn or a wait. Each comes after its predecessors.
struct Strand {
  Nanoseconds start = 0;
  Nanoseconds length = 0;
  Id task = none;
  Id name = 0;
  Id lane = none;  // None for a join.
  Id first_predecessor = 0;
  std::uint16_t width = 1;  // As in policy::SimulatedStrand.
  std::uint16_t team = 0;
  bool is_critical = false;
};

/// Where a worker's time goes.
enum class State : std::uint8_t { working, idle, barrier, lock, asleep };
inline constexpr std::array state_names{"working", "idle", "barrier", "lock", "asleep"};

struct Lane {
  enum class Type : std::uint8_t { worker, device, remote_worker, remote_device, link, rank };

  Type type = Type::worker;
  std::string name{};
  std::array<Nanoseconds, state_names.size()> times{};
  std::size_t steals = 0;
  std::size_t rank = 0;  // In a workflow.
};

/// Anything else that has a place on the timeline.
struct Mark {
  enum class Type : std::uint8_t { sleep, barrier, lock, steal, region, queued, transfer, call };

  Type type = Type::sleep;
  Id lane = 0;
  Nanoseconds start = 0;
  Nanoseconds length = 0;
  std::uint64_t detail = 0;  // The victim, the name of the region or waiter, the task, or bytes.
};

/// Why workers were not working.
enum class Cause : std::uint8_t {
  overhead,
  dependences,
  serial,
  creator,
  imbalance,
  barriers,
  locks,
  transfers,
  halos,
  idle_ranks,
  devices,
};
inline constexpr std::size_t cause_count = static_cast<std::size_t>(Cause::devices) + 1;

struct Loss {
  double seconds = 0;   // Summed over the workers.
  double wall = 0;      // How much of the run it lasted.
  Id culprit = none;    // The kind that was running for the most of it. For `serial`, the next one.
  double culprits = 0;  // Its part of `seconds`.
};

/// Lists that lie one after the other, each from where its owner says.
template <class Item>
std::span<const Id> list_of(const std::vector<Item>& owners, const std::vector<Id>& lists, Id id) {
  const std::size_t end = id + 1 < owners.size() ? owners[id + 1].first_predecessor : lists.size();
  return {lists.data() + owners[id].first_predecessor, lists.data() + end};
}

struct Run {
  [[nodiscard]] std::span<const Id> predecessors_of_task(Id task) const {
    return list_of(tasks, task_edges, task);
  }
  [[nodiscard]] std::span<const Id> predecessors_of_strand(Id strand) const {
    return list_of(strands, strand_edges, strand);
  }
  [[nodiscard]] const Kind& kind_of(Id name) const { return kinds[names[name].kind]; }
  [[nodiscard]] const std::string& title_of(Id name) const {
    return names[name].label.empty() ? kind_of(name).name : names[name].label;
  }
  [[nodiscard]] const Loss& loss(Cause cause) const {
    return losses[static_cast<std::size_t>(cause)];
  }
  /// Workers, then devices, then the other ranks, then the links. A workflow's rank heads its own.
  [[nodiscard]] std::vector<Id> lanes_in_order() const;
  /// The workers' time, used or not.
  [[nodiscard]] double capacity() const { return seconds(length) * static_cast<double>(workers); }

  std::string command;
  std::size_t workers = 1;
  std::size_t cores = 1;
  std::size_t ranks = 1;
  std::size_t remote_executors = 0;  // The other ranks' workers and devices.
  Nanoseconds length = 0;
  bool is_workflow = false;  // Then `workers` counts those of every rank.
  bool is_partial = true;
  bool is_approximate = false;  // Some dependences are coarser than the real ones.

  std::vector<Kind> kinds;
  std::vector<Name> names;
  std::vector<Task> tasks;
  std::vector<Id> task_edges;
  std::vector<Strand> strands;
  std::vector<Id> strand_edges;
  std::vector<Lane> lanes;
  std::vector<Mark> marks;
  /// By task, for those that have any.
  std::map<Id, std::vector<Id>> exclusions;
  std::map<Id, std::vector<deps::Access>> accesses;  // Only if they were asked for.

  std::size_t task_count = 0;  // Of the program's own that ran.
  std::size_t dependence_count = 0;
  std::size_t barrier_count = 0;
  Nanoseconds work = 0;
  Nanoseconds critical_path = 0;
  Nanoseconds longest_turns = 0;  // The most work that takes turns on one commutative datum.
  Id turn_taker = 0;              // The kind of one of those tasks.
  std::array<Loss, cause_count> losses;
  Nanoseconds crowded = 0;        // How long more threads worked than there are cores.
  std::size_t creator_steps = 0;  // From one spawn to the next, while a worker starved.
  std::uint64_t bytes_moved = 0;
};

enum class Accesses : std::uint8_t { dropped, kept };

/// Throws `std::invalid_argument` for a bad trace.
Run replay(std::span<const std::byte> trace, Accesses accesses = Accesses::dropped);
/// Throws `heddle::error`, which names the file.
Run read_run(const std::filesystem::path& file, Accesses accesses = Accesses::dropped);

}  // namespace heddle::report
