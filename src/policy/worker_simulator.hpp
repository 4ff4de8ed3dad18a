// The simulator for a machine with no devices. There the real runtime has no policy and moves no
// data: an idle worker takes a ready task. That is simple enough to do for millions of tasks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace heddle::policy {

/// Code that runs without waiting: a task, or the part of one between two spawns or waits.
struct SimulatedStrand {
  float seconds = 0;
  std::int32_t priority = 0;
  std::uint32_t predecessor_count = 0;
  std::uint32_t first_successor = 0;
  std::uint32_t first_exclusion = 0;
  std::uint16_t width = 1;  // So many workers can share it.
  /// If it is one thread's share of a team's work, that team's size. A larger team would have
  /// smaller shares, down to one `width`th of this.
  std::uint16_t team = 0;
};

/// By how much so many workers shorten such a strand.
[[nodiscard]] double speedup_of(std::uint16_t width, std::uint16_t team,
                                std::size_t workers) noexcept;

struct StrandGraph {
  /// A last one only ends the lists of the one before.
  std::vector<SimulatedStrand> strands;
  std::vector<std::uint32_t> successors;
  /// Strands that have a number in common do not run together.
  std::vector<std::uint32_t> exclusions;
  std::size_t exclusion_limit = 0;
};

/// How many seconds the graph takes.
[[nodiscard]] double simulate(const StrandGraph& graph, std::size_t workers);

}  // namespace heddle::policy
