#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "build.hpp"
#include "commands.hpp"
#include "files/programs.hpp"
#include "platform/settings.hpp"
#include "policy/policies.hpp"
#include "simulation.hpp"

namespace heddle::tool {
namespace {

/// A first run learns the times, and the second starts with them, as a program's later runs do.
nlohmann::ordered_json simulate_twice(const policy::SimulatedMachine& machine,
                                      const policy::Workload& workload, const std::string& name) {
  policy::Costs costs;
  const policy::Simulated first = simulate(machine, workload, policy::make_policy(name), costs);
  const policy::Simulated later = simulate(machine, workload, policy::make_policy(name), costs);
  return {{"seconds", later.seconds},
          {"first_run_seconds", first.seconds},
          {"device_tasks", later.totals.tasks},
          {"bytes_moved", later.totals.bytes_moved()},
          {"evictions", later.totals.evictions}};
}

void print_table(const Simulation& wanted, const nlohmann::ordered_json& result,
                 policy::Bounds bounds) {
  fmt::print("Simulated: {}, N = {} in tiles of {}, {} tasks\n", wanted.workload, wanted.size,
             wanted.tile, result["tasks"].dump());
  if (result.contains("clusters")) {
    fmt::print("The critical path takes {:.4g} s\n\n", bounds.critical_path);
    print_clusters(result);
    return;
  }
  fmt::print("Bounds: {:.4g} s of work, {:.4g} s on the critical path\n\n", bounds.work,
             bounds.critical_path);
  print_policies(result["policies"], std::max(bounds.work, bounds.critical_path));
}

}  // namespace

bool is_for_cluster(const Simulation& wanted, const policy::SimulatedMachine& machine) {
  return !wanted.nodes.empty() || wanted.is_spread || machine.nodes.link_bytes_per_second > 0;
}

policy::SimulatedMachine choose_machine(const Simulation& wanted,
                                        std::span<const std::string> kernels) {
  const char* usual = is_for_cluster(wanted, {}) ? "cluster.json" : "eight_gpus.json";
  return read_machine(wanted.machine.empty()
                          ? (files::installed(build::data_from_bin) / usual).string()
                          : wanted.machine,
                      kernels);
}

nlohmann::ordered_json simulate_policies(const policy::SimulatedMachine& machine,
                                         const policy::Workload& workload,
                                         const std::vector<std::string>& names) {
  const std::vector<std::string> all(platform::policy_names.begin(), platform::policy_names.end());
  nlohmann::ordered_json runs;
  for (const std::string& name : names.empty() ? all : names) {
    runs[name] = simulate_twice(machine, workload, name);
  }
  return runs;
}

void print_policies(const nlohmann::ordered_json& runs, std::optional<double> bound) {
  fmt::print("{:<12}{:>10}{}{:>12}{:>12}{:>14}{:>11}\n", "policy", "seconds",
             bound ? "  over bound" : "", "first run", "GB moved", "device tasks", "evictions");
  for (const auto& [name, run] : runs.items()) {
    const auto seconds = run["seconds"].get<double>();
    fmt::print("{:<12}{:>10.4g}{}{:>12.4g}{:>12.4g}{:>14}{:>11}\n", name, seconds,
               bound ? fmt::format("{:>11.2f}x", seconds / *bound) : "",
               run["first_run_seconds"].get<double>(), run["bytes_moved"].get<double>() / 1e9,
               run["device_tasks"].dump(), run["evictions"].dump());
  }
}

std::string dump(const nlohmann::ordered_json& result) {
  return result.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void print_simulation(const Simulation& wanted, bool as_json) {
  const policy::Workload workload = make_workload(wanted);
  policy::SimulatedMachine machine = choose_machine(wanted, workload.kernels);
  machine.cpus.count = wanted.workers > 0 ? wanted.workers : machine.cpus.count;
  const policy::Bounds bounds = bounds_of(machine, workload);

  nlohmann::ordered_json result{{"simulated", true},
                                {"workload", wanted.workload},
                                {"size", wanted.size},
                                {"tile", wanted.tile},
                                {"tasks", workload.tasks.size()},
                                {"work_bound", bounds.work},
                                {"critical_path_bound", bounds.critical_path}};
  if (is_for_cluster(wanted, machine)) {
    add_clusters(result, wanted, machine, workload);
  } else {
    result["policies"] = simulate_policies(machine, workload, wanted.policies);
  }
  if (as_json) {
    fmt::print("{}\n", dump(result));
  } else {
    print_table(wanted, result, bounds);
  }
}

}  // namespace heddle::tool
