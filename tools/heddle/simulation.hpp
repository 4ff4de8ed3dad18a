// The parts of `heddle simulate`. Each throws `heddle::error` for bad input.
#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>

#include "commands.hpp"
#include "policy/simulator.hpp"

namespace heddle::tool {

/// docs/policies.md gives the format. The speeds are those of `kernels`.
policy::SimulatedMachine read_machine(const std::filesystem::path& file,
                                      std::span<const std::string> kernels);

/// The one that is named, or else an installed one.
policy::SimulatedMachine choose_machine(const Simulation& wanted,
                                        std::span<const std::string> kernels);
[[nodiscard]] bool is_for_cluster(const Simulation& wanted,
                                  const policy::SimulatedMachine& machine);

/// "cholesky", "lu" or "gemm", on matrices of doubles.
policy::Workload make_workload(const Simulation& wanted);

/// Each policy's figures, by its name. No names means all that come with Heddle.
nlohmann::ordered_json simulate_policies(const policy::SimulatedMachine& machine,
                                         const policy::Workload& workload,
                                         const std::vector<std::string>& names);
void print_policies(const nlohmann::ordered_json& runs, std::optional<double> bound);

/// Adds the figures for each number of nodes.
void add_clusters(nlohmann::ordered_json& result, const Simulation& wanted,
                  policy::SimulatedMachine machine, const policy::Workload& workload);
void print_clusters(const nlohmann::ordered_json& result);

std::string dump(const nlohmann::ordered_json& result);

}  // namespace heddle::tool
