#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace heddle::platform {

/// Where each CPU sits among the machine's cores, caches and packages.
class Topology {
 public:
  enum class Unit : std::uint8_t { thread, core, last_cache, memory_node, package };

  struct Cpu {
    int number = 0;                       // The system's.
    int thread_in_core = 0;               // 0 for the first hardware thread.
    std::vector<int> path;                // Its ancestors, from the whole machine down.
    std::array<std::size_t, 5> depths{};  // For each Unit, how much of the path leads to its own.
  };

  /// `cpus` has neighbours next to each other.
  explicit Topology(std::vector<Cpu> cpus);

  /// Asks hwloc, which is loaded only now: that takes milliseconds. Empty if it is not installed.
  static std::optional<Topology> discover();

  /// How many levels up two CPUs' nearest common ancestor is. Unknown CPUs are far from all.
  [[nodiscard]] int distance(int first_cpu, int second_cpu) const;

  /// The `allowed` CPUs in the order that workers take them: neighbours together, and one thread
  /// of every core before any core's second.
  [[nodiscard]] std::vector<int> binding_order(std::span<const int> allowed) const;

  /// The `allowed` CPUs by the unit that they are in, neighbours together.
  [[nodiscard]] std::vector<std::vector<int>> group(std::span<const int> allowed, Unit unit) const;

 private:
  [[nodiscard]] const Cpu* find(int number) const;

  std::vector<Cpu> cpus_;
  std::vector<int> position_of_;  // By system number; -1 for a gap.
};

/// Whether memory comes in several NUMA nodes. Needs no hwloc.
bool has_several_memory_nodes();

/// Binds the calling thread. False if the system refuses.
bool bind_to_cpus(std::span<const int> cpus) noexcept;

}  // namespace heddle::platform
