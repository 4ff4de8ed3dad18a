#include "prediction.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <heddle/error.hpp>
#include <set>
#include <utility>

#include "platform/cpus.hpp"
#include "policy/worker_simulator.hpp"
#include "text.hpp"

namespace heddle::report {
namespace {

constexpr std::size_t most_workers_on_curve = 128;
constexpr std::size_t most_strands_with_devices = 2'500'000;

/// A task goes on after a spawn or a wait before any other starts.
std::int32_t priority_of(const Run& run, Id strand) {
  const Id task = run.strands[strand].task;
  const bool goes_on =
      task == none || run.tasks[task].first_strand != strand || run.strands[strand].lane == none;
  return goes_on ? std::numeric_limits<std::int32_t>::max() : run.tasks[task].priority;
}

void add_successors(const Run& run, policy::StrandGraph& graph) {
  for (const Id predecessor : run.strand_edges) {
    ++graph.strands[predecessor].first_successor;
  }
  std::uint32_t end = 0;
  for (policy::SimulatedStrand& strand : graph.strands) {
    strand.first_successor = end += strand.first_successor;
  }
  graph.successors.resize(end);
  for (auto strand = static_cast<Id>(run.strands.size()); strand-- > 0;) {
    for (const Id predecessor : run.predecessors_of_strand(strand)) {
      graph.successors[--graph.strands[predecessor].first_successor] = strand;
    }
  }
}

policy::StrandGraph graph_of(const Run& run) {
  policy::StrandGraph graph;
  graph.strands.reserve(run.strands.size() + 1);
  for (Id id = 0; id < run.strands.size(); ++id) {
    const Strand& strand = run.strands[id];
    graph.strands.push_back(
        {.seconds = static_cast<float>(seconds(strand.length)),
         .priority = priority_of(run, id),
         .predecessor_count = static_cast<std::uint32_t>(run.predecessors_of_strand(id).size()),
         .first_exclusion = static_cast<std::uint32_t>(graph.exclusions.size()),
         .width = strand.width,
         .team = strand.team});
    if (const auto own = run.exclusions.find(strand.task); own != run.exclusions.end()) {
      graph.exclusions.insert(graph.exclusions.end(), own->second.begin(), own->second.end());
      graph.exclusion_limit =
          std::max<std::size_t>(graph.exclusion_limit, std::ranges::max(own->second) + 1);
    }
  }
  graph.strands.push_back({.first_exclusion = static_cast<std::uint32_t>(graph.exclusions.size())});
  add_successors(run, graph);
  return graph;
}

/// Past the point where the last doubling gained less than this, the curve is flat.
void drop_flat_end(std::vector<Prediction>& curve, std::size_t last_wanted) {
  constexpr double least_gain = 1.02;
  while (curve.size() > 4 && curve.back().workers > last_wanted &&
         curve[curve.size() - 3].seconds < least_gain * curve.back().seconds) {
    curve.pop_back();
  }
}

/// The machine file says how fast each processor is at each kernel, and the trace how long one
/// took.
void make_kernel(policy::SimulatedTask& task, const Run& run, const Strand& strand,
                 const policy::SimulatedMachine& machine, const std::vector<std::string>& kernels) {
  const Task& whole = run.tasks[strand.task];
  const auto found = std::ranges::find(kernels, run.kind_of(strand.name).named_task);
  if (found == kernels.end() || whole.first_strand != whole.last_strand) {
    return;
  }
  task.kernel = static_cast<std::size_t>(found - kernels.begin());
  const Lane::Type lane = run.lanes[strand.lane].type;
  const bool ran_on_device =
      !machine.devices.empty() && (lane == Lane::Type::device || lane == Lane::Type::remote_device);
  const double speed =
      (ran_on_device ? machine.devices.front() : machine.cpus).flops_per_second[task.kernel];
  if (speed > 0) {
    task.flops = speed * *std::exchange(task.closure_seconds, std::nullopt);
  }
}

/// The simulator refuses a kernel with no speed, although no task here will be one.
void fill_in_unknown_speeds(policy::SimulatedMachine& machine) {
  for (double& speed : machine.cpus.flops_per_second) {
    speed = speed > 0 ? speed : 1;
  }
}

}  // namespace

std::vector<Prediction> scaling_curve(const Run& run, std::vector<std::size_t> wanted) {
  wanted.push_back(run.workers);
  std::set<std::size_t> counts(wanted.begin(), wanted.end());
  for (std::size_t workers = 1; workers <= most_workers_on_curve; workers *= 2) {
    counts.insert(workers);
  }
  std::vector<Prediction> curve;
  curve.reserve(counts.size());
  for (const std::size_t workers : counts) {
    curve.push_back({.workers = workers, .seconds = seconds(run.work)});
  }

  // Not on Heddle's own workers, which HEDDLE_TRACE could make overwrite the trace.
  const policy::StrandGraph graph = graph_of(run);
  std::atomic<std::size_t> next{1};
  const auto simulate_some = [&] {
    for (std::size_t point = next++; point < curve.size(); point = next++) {
      curve[point].seconds = simulate(graph, curve[point].workers);
    }
  };
  std::vector<std::future<void>> helpers;
  for (int count = std::min(platform::default_worker_count(), 8); count > 0; --count) {
    helpers.push_back(std::async(std::launch::async, simulate_some));
  }
  std::ranges::for_each(helpers, &std::future<void>::get);
  drop_flat_end(curve, std::ranges::max(wanted));
  return curve;
}

std::vector<std::string> kernels_of(const Run& run) {
  std::set<std::string> names;
  for (const Kind& kind : run.kinds) {
    names.insert(kind.named_task);
  }
  names.erase("");
  return {names.begin(), names.end()};
}

policy::Workload workload_of(const Run& run, policy::SimulatedMachine& machine) {
  if (run.strands.size() > most_strands_with_devices) {
    throw error(
        fmt::format("a machine with devices or nodes can be simulated for about a million tasks, "
                    "and this trace has {}",
                    number_text(run.task_count)));
  }
  policy::Workload workload{.kernels = kernels_of(run)};
  for (Id id = 0; id < run.strands.size(); ++id) {
    const Strand& strand = run.strands[id];
    const std::set<std::size_t> predecessors(run.predecessors_of_strand(id).begin(),
                                             run.predecessors_of_strand(id).end());
    const double sharers = policy::speedup_of(strand.width, strand.team, machine.cpus.count);
    policy::SimulatedTask task{.priority = priority_of(run, id),
                               .accesses = {},
                               .predecessors = {predecessors.begin(), predecessors.end()},
                               .closure_seconds = seconds(strand.length) / sharers};
    const auto accesses = run.accesses.find(strand.task);
    if (accesses != run.accesses.end() && run.tasks[strand.task].first_strand == id) {
      std::ranges::copy_if(
          accesses->second, std::back_inserter(task.accesses),
          [](const deps::Access& one) { return one.moves != detail::motion::none; });
      for (deps::Access& access : task.accesses) {
        access.moves =
            std::min(access.moves, detail::motion::inout);  // A reduction has no copy here.
      }
      make_kernel(task, run, strand, machine, workload.kernels);
    }
    workload.tasks.push_back(std::move(task));
  }
  fill_in_unknown_speeds(machine);
  return workload;
}

}  // namespace heddle::report
