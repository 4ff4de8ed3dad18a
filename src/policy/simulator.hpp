// Runs a graph through the real scheduler, policies, directory and caches, in simulated time.
#pragma once

#include <cstddef>
#include <heddle/devices.hpp>
#include <heddle/policy.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "deps/region.hpp"
#include "policy/costs.hpp"

namespace heddle::policy {

/// Equal processors: the CPU workers, or some devices.
struct SimulatedGroup {
  std::string name;
  std::size_t count = 1;
  std::vector<double> flops_per_second;  // By kernel. Zero for one that they cannot run.
  double seconds_per_task = 0;

  // Each device has one link, which carries one copy at a time in each direction.
  std::size_t memory_bytes = 0;
  double link_bytes_per_second = 0;
  double link_latency = 0;
};

/// Each has the machine's CPUs, and one link. Rank 0 spends time on each task and transfer.
struct SimulatedNodes {
  std::size_t count = 1;
  std::size_t memory_bytes = 0;
  double link_bytes_per_second = 0;  // Zero unless the machine is a cluster.
  double link_latency = 0;
  double seconds_to_order_task = 0;
  double seconds_to_order_transfer = 0;
};

struct SimulatedMachine {
  SimulatedGroup cpus;
  std::vector<SimulatedGroup> devices;  // Copies between two groups go by way of the host.
  SimulatedNodes nodes{};               // A cluster has no devices.
};

struct SimulatedTask {
  std::size_t kernel = 0;
  double flops = 0;
  int priority = 0;
  std::vector<deps::Access> accesses;
  std::vector<std::size_t> predecessors{};  // Earlier tasks, each once.
  std::optional<double> closure_seconds{};  // If set, it has no kernel, and no policy sees it.
};

/// A block of a matrix that lives on its node of a 2-D cyclic map.
struct SimulatedPiece {
  deps::Region region;
  std::size_t row = 0;
  std::size_t column = 0;
};

struct Workload {
  std::vector<std::string> kernels;
  std::vector<SimulatedTask> tasks{};
  std::vector<SimulatedPiece> pieces{};
};

struct Simulated {
  double seconds = 0;  // Until the results are back on the host, or at their homes.
  device_totals totals;
  device_totals between_nodes;
  // How long these were busy.
  double cpu_seconds = 0;
  double coordinator_seconds = 0;
  double first_link_seconds = 0;
};

/// It learns into `costs`, as a real run does. Throws `heddle::error` if a task can run nowhere.
Simulated simulate(const SimulatedMachine& machine, const Workload& workload,
                   std::unique_ptr<placement_policy> policy, Costs& costs);

/// No schedule can take less than either, even if copies were free. For kernels only.
struct Bounds {
  double work = 0;
  double critical_path = 0;
};

Bounds bounds_of(const SimulatedMachine& machine, const Workload& workload);

}  // namespace heddle::policy
