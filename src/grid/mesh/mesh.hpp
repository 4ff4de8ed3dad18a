// A mesh: its part on this rank, its function spaces, and how invokes become loops.
#pragma once

#include <map>
#include <memory>

#include "grid/domain.hpp"
#include "grid/mesh/space.hpp"

namespace heddle::grids {

class Mesh final : public Domain {
 public:
  Mesh(const Topology::Form& form, const node_grid& ranks);

  [[nodiscard]] const Space& space_for(ElementShape element);

  void check(const Call& call) const override;
  [[nodiscard]] std::string space_of(const Call& call) const override;
  [[nodiscard]] int deepest_halo() const noexcept override { return deepest_computed; }

  void invoke(std::span<const Call> calls) override;
  void run(std::span<const Call> calls, const Arranged& arrangement) override;
  [[nodiscard]] schedules::Arrangement choose(std::span<const Call> calls) override;
  void wait() override { run_device_queue(); }

  const Topology whole;
  Part part;

 private:
  void run_on_device(DeviceWork& work, const Call& call) override;

  std::map<std::pair<grid::detail::space_family, int>, Space> spaces_;
};

}  // namespace heddle::grids
