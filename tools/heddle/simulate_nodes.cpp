// `heddle simulate` for a machine of several nodes.
#include <fmt/format.h>

#include <heddle/error.hpp>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "policy/policies.hpp"
#include "simulation.hpp"

namespace heddle::tool {
namespace {

nlohmann::ordered_json simulate_on(const policy::SimulatedMachine& machine,
                                   const policy::Workload& workload) {
  policy::Costs costs;
  const policy::Simulated run = simulate(machine, workload, policy::make_policy("steal"), costs);
  const auto share_of = [&](double seconds) { return run.seconds > 0 ? seconds / run.seconds : 0; };
  const auto workers = static_cast<double>(machine.nodes.count * machine.cpus.count);
  return {{"nodes", machine.nodes.count},
          {"seconds", run.seconds},
          {"efficiency", share_of(run.cpu_seconds / workers)},
          {"rank_0_thread", share_of(run.coordinator_seconds)},
          {"rank_0_link", share_of(run.first_link_seconds)},
          {"bytes_moved", run.between_nodes.bytes_moved()}};
}

}  // namespace

void add_clusters(nlohmann::ordered_json& result, const Simulation& wanted,
                  policy::SimulatedMachine machine, const policy::Workload& workload) {
  if (machine.nodes.link_bytes_per_second == 0) {
    throw error(fmt::format(
        "--nodes and --spread need a machine that has \"nodes\", and {} has none", wanted.machine));
  }
  if (!wanted.policies.empty()) {
    throw error("--policy chooses among devices, and a machine with nodes has none");
  }
  const std::vector counts = wanted.nodes.empty() ? std::vector{machine.nodes.count} : wanted.nodes;
  for (const std::size_t count : counts) {
    machine.nodes.count = count;
    result["clusters"].push_back(simulate_on(machine, workload));
  }
  result["workers"] = machine.cpus.count;
  result["seconds"] = result["clusters"].back()["seconds"];
}

void print_clusters(const nlohmann::ordered_json& result) {
  constexpr auto row = "{:>7}{:>11}{:>12}{:>17}{:>15}{:>11}\n";
  fmt::print("With {} workers on each node:\n", result["workers"].dump());
  fmt::print(row, "nodes", "seconds", "efficiency", "rank 0's thread", "rank 0's link", "GB moved");
  for (const auto& run : result["clusters"]) {
    const auto percent = [&](const char* key) {
      return fmt::format("{:.0f}%", 100 * run[key].get<double>());
    };
    fmt::print(row, run["nodes"].dump(), fmt::format("{:.4g}", run["seconds"].get<double>()),
               percent("efficiency"), percent("rank_0_thread"), percent("rank_0_link"),
               fmt::format("{:.4g}", run["bytes_moved"].get<double>() / 1e9));
  }
}

}  // namespace heddle::tool
