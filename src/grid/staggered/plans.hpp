// Turns the queue of calls into sweeps, and remembers them for the next queue that looks the same.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "grid/staggered/chooser.hpp"
#include "grid/staggered/grid_field.hpp"

namespace heddle::grids {

/// Passes for the first `calls` of a queue.
struct Plan {
  std::vector<Sweep> passes;
  std::size_t calls = 0;
  int deepest = 0;  // The margin that its fields need.
};

/// What is to be done with a queue.
struct Demand {
  const CallList& queue;
  const schedules::Arrangement* arrangement;  // Null for the automatic one.
  bool takes_all;  // Otherwise the later calls only show which results will never be read.
};

class Planner {
 public:
  Planner(const Geometry& geometry, const PlaneStore& store, Machine machine)
      : geometry_(geometry), store_(store), machine_(machine) {}

  /// It lasts until the next call, as do the fields, which are by their numbers in it.
  const Plan& plan_for(const Demand& demand);
  [[nodiscard]] std::span<GridField* const> fields() const noexcept { return fields_; }

  /// What the automatic schedule does with these calls, when they come again and again.
  [[nodiscard]] schedules::Arrangement arrange(std::span<const Call> calls);

  /// After the planes' pitches have changed.
  void forget() noexcept { plans_.clear(); }

  /// A queue is planned when it has so many calls.
  static constexpr std::size_t full_queue = 384;

 private:
  void describe(const Demand& demand);
  [[nodiscard]] Sketch sketch_of(const CallList& queue) const;
  [[nodiscard]] Plan automatic(const Sketch& sketch, bool takes_all) const;
  [[nodiscard]] Plan arranged(const Sketch& sketch,
                              const schedules::Arrangement& arrangement) const;

  const Geometry& geometry_;
  const PlaneStore& store_;
  Machine machine_;
  std::vector<std::uintptr_t> key_;
  std::vector<GridField*> fields_;
  std::map<std::vector<std::uintptr_t>, Plan> plans_;
};

}  // namespace heddle::grids
