// Shapes as the array layer's layouts. None of these communicates.
#pragma once

#include <heddle/array/distributed_array.hpp>
#include <vector>

#include "array/exchange.hpp"
#include "workflow/plan.hpp"

namespace heddle::workflow {

/// On these of the pool's ranks. A gang's XcalableMP code arrives at the same one.
[[nodiscard]] layout layout_on(const node_grid& pool, const std::vector<int>& gang,
                               const Shape& shape);
/// For saving an array on ranks that do not hold it.
[[nodiscard]] Shape in_strips(const Shape& shape, std::size_t ranks);

/// The same on just the first of each set of replicas. Components often leave the others stale.
[[nodiscard]] layout without_replicas(const layout& whole);

[[nodiscard]] std::size_t own_elements(const layout& spread);
[[nodiscard]] detail::untyped_array doubles_in(arrays::Bytes memory, const layout& spread);

}  // namespace heddle::workflow
