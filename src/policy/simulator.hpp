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

struct SimulatedMachine {
  SimulatedGroup cpus;
  std::vector<SimulatedGroup> devices;  // Copies between two groups go by way of the host.
};

struct SimulatedTask {
  std::size_t kernel = 0;
  double flops = 0;
  int priority = 0;
  std::vector<deps::Access> accesses;
  std::vector<std::size_t> predecessors{};  // Earlier tasks, each once.
  std::optional<double> closure_seconds{};  // If set, it has no kernel, and no policy sees it.
};

struct Workload {
  std::vector<std::string> kernels;
  std::vector<SimulatedTask> tasks{};
};

struct Simulated {
  double seconds = 0;  // Until the results are back on the host.
  device_totals totals;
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
