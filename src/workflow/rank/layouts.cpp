#include "workflow/rank/layouts.hpp"

#include "array/array.hpp"

namespace heddle::workflow {

layout layout_on(const node_grid& pool, const std::vector<int>& gang, const Shape& shape) {
  const std::vector<std::int64_t> extents = shape.extents();
  const integers array_extents(extents);
  if (shape.grid.empty()) {
    return layout::replicated(pool.select(gang), array_extents);
  }
  integers template_extents;
  std::vector<distribution> rules;
  for (const auto [extent, rule, width] : shape.dimensions) {
    template_extents.emplace_back(extent);
    rules.push_back({rule, width > 0 ? integers{width} : integers{}});
  }
  std::vector<alignment> ties;
  ties.reserve(shape.axes.size());
  for (const Shape::Axis& axis : shape.axes) {
    ties.push_back({axis.dimension, axis.offset});
  }
  const node_grid grid = pool.select(gang).reshaped(shape.grid);
  return layout(grid, template_extents, rules).aligned(array_extents, ties);
}

Shape in_strips(const Shape& shape, std::size_t ranks) {
  Shape strips{.grid = {static_cast<std::int64_t>(ranks)},
               .dimensions = {{shape.axes.front().extent, distribution::rule::block}},
               .axes = {}};
  for (const Shape::Axis& axis : shape.axes) {
    strips.axes.push_back({axis.extent, strips.axes.empty() ? 0 : -1});
  }
  return strips;
}

layout without_replicas(const layout& whole) {
  const arrays::Layout& spread = arrays::Layout::of(whole);
  if (spread.replicated.empty()) {
    return whole;
  }
  box first;
  for (const int extent : whole.grid().shape()) {
    first.emplace_back(0, extent);
  }
  for (const std::size_t d : spread.replicated) {
    first[d].end = 1;
  }
  return arrays::Layout::make(whole.grid().subset(first), spread.axes);
}

std::size_t own_elements(const layout& spread) {
  std::size_t count = 1;
  for (int d = 0; d < spread.dimensions(); ++d) {
    count *= static_cast<std::size_t>(spread.owned(d).size());
  }
  return count;
}

detail::untyped_array doubles_in(arrays::Bytes memory, const layout& spread) {
  return arrays::Array::over(std::move(memory), spread, sizeof(double));
}

}  // namespace heddle::workflow
