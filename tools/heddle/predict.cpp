// `heddle simulate TRACE`.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "platform/errors.hpp"
#include "report/prediction.hpp"
#include "report/report.hpp"
#include "report/text.hpp"
#include "simulation.hpp"

namespace heddle::tool {
namespace {

using report::time_text;

void print_curve(const nlohmann::ordered_json& result) {
  fmt::print("\nWith no devices:\n{:>9}{:>12}{:>11}\n", "workers", "time", "speed-up");
  for (const auto& point : result["scaling"]) {
    fmt::print("{:>9}{:>12}{:>10.2f}x\n", point["workers"].dump(),
               time_text(point["seconds"].get<double>()), point["speedup"].get<double>());
  }
}

void print_prediction(const report::Run& run, const nlohmann::ordered_json& result) {
  fmt::print("Recorded: {} on {}{}{}\n", time_text(report::seconds(run.length)),
             report::count_text(run.workers, "worker"), report::ranks_text(run),
             run.is_partial ? ", in a partial trace" : "");
  if (result.contains("clusters")) {
    print_clusters(result);
    return;
  }
  fmt::print("Simulated: {} on {}{}\n", time_text(result["seconds"].get<double>()),
             report::count_text(result["workers"].get<std::size_t>(), "worker"),
             result.contains("policies") ? " and the devices, with the best policy" : "");
  if (result.contains("policies")) {
    fmt::print("\n");
    print_policies(result["policies"], std::nullopt);
  }
  print_curve(result);
}

void add_policies(nlohmann::ordered_json& result, const Simulation& wanted, const report::Run& run,
                  policy::SimulatedMachine machine) {
  const policy::Workload workload = workload_of(run, machine);
  result["policies"] = simulate_policies(machine, workload, wanted.policies);
  result["seconds"] = std::numeric_limits<double>::max();
  for (const auto& each : result["policies"]) {
    result["seconds"] = std::min(result["seconds"], each["seconds"]);
  }
}

}  // namespace

void print_prediction(const Simulation& wanted, bool as_json) {
  const bool has_machine = !wanted.machine.empty() || !wanted.nodes.empty();
  const report::Run run = report::read_run(
      wanted.workload, has_machine ? report::Accesses::kept : report::Accesses::dropped);
  policy::SimulatedMachine machine;
  if (has_machine) {
    machine = choose_machine(wanted, kernels_of(run));
  }
  machine.cpus.count = wanted.machine.empty() ? run.workers : machine.cpus.count;
  machine.cpus.count = wanted.workers > 0 ? wanted.workers : machine.cpus.count;

  nlohmann::ordered_json result{{"simulated", true},
                                {"workers", machine.cpus.count},
                                {"seconds", 0},
                                {"recorded_workers", run.workers},
                                {"recorded_seconds", report::seconds(run.length)},
                                {"partial", run.is_partial}};
  for (const report::Prediction& point : scaling_curve(run, {machine.cpus.count})) {
    result["scaling"].push_back({{"workers", point.workers},
                                 {"seconds", point.seconds},
                                 {"speedup", speedup_of(run, point)}});
    if (point.workers == machine.cpus.count) {
      result["seconds"] = point.seconds;
    }
  }
  if (is_for_cluster(wanted, machine)) {
    const policy::Workload workload = workload_of(run, machine);
    add_clusters(result, wanted, machine, workload);
  } else if (!machine.devices.empty()) {
    add_policies(result, wanted, run, machine);
  } else if (!wanted.policies.empty()) {
    platform::warn("--policy changes nothing without a --machine that has devices");
  }
  as_json ? fmt::print("{}\n", dump(result)) : print_prediction(run, result);
}

}  // namespace heddle::tool
