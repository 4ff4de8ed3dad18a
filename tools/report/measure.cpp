#include <algorithm>
#include <numeric>
#include <tuple>
#include <unordered_map>

#include "graph_builder.hpp"

namespace heddle::report {
namespace {

/// With workers to spare, a piece of a loop would take as long as one of its steps.
Nanoseconds least_time(const Strand& strand) noexcept { return strand.length / strand.width; }

void find_critical_path(Run& run) {
  std::vector<Nanoseconds> earliest_ends;
  earliest_ends.reserve(run.strands.size());
  const auto ends_sooner = [&](Id one, Id other) {
    return earliest_ends[one] < earliest_ends[other];
  };
  const auto latest_before = [&](Id strand) {
    const std::span<const Id> predecessors = run.predecessors_of_strand(strand);
    return predecessors.empty() ? none : std::ranges::max(predecessors, ends_sooner);
  };
  Id last = none;
  for (Id strand = 0; strand < run.strands.size(); ++strand) {
    const Id before = latest_before(strand);
    earliest_ends.push_back((before != none ? earliest_ends[before] : 0) +
                            least_time(run.strands[strand]));
    last = last == none || !ends_sooner(strand, last) ? strand : last;
  }
  for (Id id = last; id != none; id = latest_before(id)) {
    Strand& strand = run.strands[id];
    strand.is_critical = true;
    run.critical_path += least_time(strand);
    run.kinds[run.names[strand.name].kind].critical += least_time(strand);
  }
}

void find_longest_turns(Run& run) {
  std::unordered_map<Id, Nanoseconds> turns;
  for (const auto& [task, exclusions] : run.exclusions) {
    for (const Id exclusion : exclusions) {
      if (const Nanoseconds total = turns[exclusion] += run.tasks[task].work;
          total > run.longest_turns) {
        run.longest_turns = total;
        run.turn_taker = run.names[run.tasks[task].name].kind;
      }
    }
  }
}

void find_lock_waiter(Run& run) {
  std::vector<double> waits(run.kinds.size());
  Loss& loss = run.losses[static_cast<std::size_t>(Cause::locks)];
  for (const Mark& mark : run.marks) {
    if (mark.type != Mark::Type::lock) {
      continue;
    }
    const Id kind = run.names[mark.detail].kind;
    if (waits[kind] += seconds(mark.length); waits[kind] > loss.culprits) {
      loss.culprit = kind;
      loss.culprits = waits[kind];
    }
  }
}

}  // namespace

std::vector<Id> Run::lanes_in_order() const {
  std::vector<Id> order(lanes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [this](Id id) {
    const Lane& lane = lanes[id];
    const Lane::Type type = lane.type == Lane::Type::rank ? Lane::Type::worker : lane.type;
    return std::tuple(type, lane.rank, lane.name.size(), std::string_view(lane.name), id);
  });
  return order;
}

void measure(Run& run) {
  for (const Strand& strand : run.strands) {
    Kind& kind = run.kinds[run.names[strand.name].kind];
    run.work += strand.length;
    kind.work += strand.length;
    kind.longest = std::max(kind.longest, strand.length);
    if (strand.task != none) {
      run.tasks[strand.task].work += strand.length;
    }
  }
  for (const Task& task : run.tasks) {
    Kind& kind = run.kinds[run.names[task.name].kind];
    if (kind.category == Category::task && task.first_strand != none) {
      kind.longest = std::max(kind.longest, task.work);
      ++kind.count;
      ++run.task_count;
    }
  }
  find_critical_path(run);
  find_longest_turns(run);
  find_lock_waiter(run);
}

}  // namespace heddle::report
