#include "array/listed.hpp"

#include "array/grid.hpp"
#include "array/mpi.hpp"

namespace heddle::arrays {

ListedExchange::ListedExchange(const node_grid& nodes, const RunLists& runs,
                               std::size_t element_size, Bytes from, Bytes to)
    : has_mpi_(Grid::of(nodes).context->has_mpi()) {
  const Grid& grid = Grid::of(nodes);
  const std::int64_t most = largest_extent / static_cast<std::int64_t>(element_size);
  const std::int64_t pitch = runs.pitch_ > 0 ? runs.pitch_ : most;
  const Storage storage({index_set({0, most / pitch}), index_set({0, pitch})}, order::row_major,
                        element_size);
  Plan plan;
  for (const auto& [end, list] : runs.lists_) {
    for (const auto& [elements, lines] : list) {
      const Region region{index_set(lines), index_set(elements)};
      plan.add(end.first, grid.rank_of(end.second),
               Selection(storage, region, region, order::row_major));
    }
  }
  exchange_ =
      std::make_shared<Exchange>(grid.context, std::move(plan), std::move(from), std::move(to));
}

transfer ListedExchange::start() const {
  const Turn turn(has_mpi_);
  return exchange_->launch();
}

}  // namespace heddle::arrays
