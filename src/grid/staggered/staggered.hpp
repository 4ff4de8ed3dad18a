// A staggered grid: its queue of calls, and its fields.
#pragma once

#include <memory>
#include <unordered_set>
#include <vector>

#include "grid/domain.hpp"
#include "grid/staggered/plans.hpp"

namespace heddle::grids {

class Staggered final : public Domain {
 public:
  Staggered(const grid::grid_shape& shape, const node_grid& ranks);
  ~Staggered() override { drop_all_retired(); }

  void check(const Call& call) const override;
  [[nodiscard]] std::string space_of(const Call& call) const override;
  [[nodiscard]] int deepest_halo() const noexcept override;

  void invoke(std::span<const Call> calls) override;
  void run(std::span<const Call> calls, const Arranged& arrangement) override;
  [[nodiscard]] schedules::Arrangement choose(std::span<const Call> calls) override;
  void wait() override;

  const Geometry geometry;
  PlaneStore store;
  std::unordered_set<GridField*> stored_fields;

 private:
  void run_on_device(DeviceWork& work, const Call& call) override;

  void run_apart(std::span<const Call> calls, const schedules::Arrangement& arrangement);
  void run_queue(bool takes_all);
  const Plan& plan_with_room(const Demand& demand);
  void widen(int depth);
  void drop_front(std::size_t calls) noexcept;

  Planner planner_;
  CallList queue_;        // For the CPUs. Only it or the device's has calls, and never both.
  Arranged arrangement_;  // That of the queue's calls, or null for the automatic one.
};

}  // namespace heddle::grids
