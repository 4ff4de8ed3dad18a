#pragma once

#include <optional>
#include <span>

#include "grid/staggered/grid_field.hpp"
#include "grid/staggered/sweep.hpp"

namespace heddle::grids {

/// Collective. Exchanges the halos that the sweep needs and that are dirty, runs its tiles on the
/// workers, and gives the fields and the reductions their results.
void run_pass(Staggered& grid, const Sweep& sweep, const CallList& calls,
              std::span<GridField* const> fields);

/// How deep to exchange, if these parts of the field's halos are not right as far as is needed.
std::optional<Reach> dirty_halos(const GridField& field, Parts parts, const Reach& need);

/// Collective.
transfer start_exchange(GridField& field, const Reach& depths);

}  // namespace heddle::grids
