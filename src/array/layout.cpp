#include "array/layout.hpp"

#include <algorithm>
#include <heddle/error.hpp>

#include "array/text.hpp"

namespace heddle::arrays {
namespace {

using Rule = distribution::rule;

[[noreturn]] void refuse_dimension(std::size_t dimension, const std::string& cause) {
  throw error("dimension " + std::to_string(dimension) + " of a layout " + cause);
}

std::int64_t divided_up(std::int64_t amount, std::int64_t parts) {
  return (amount + parts - 1) / parts;
}

/// Whole axes of those extents.
std::vector<Axis> axes_of(const integers& extents, std::size_t rule_count, const char* rule) {
  if (extents.empty() || extents.size() != rule_count) {
    throw error(std::string("a layout needs one or more extents, each with its ") + rule +
                ", but got " + counted(extents.size(), "extent") + " and " +
                counted(rule_count, rule));
  }
  std::vector<Axis> axes;
  for (const std::int64_t extent : extents) {
    if (extent < 0 || extent > largest_extent) {
      refuse_dimension(axes.size(), "has the extent " + text_of(extent) + ", outside 0 to 2^60");
    }
    axes.push_back({.extent = extent, .cuts = {0, extent}});
  }
  return axes;
}

std::vector<std::int64_t> even_cuts(std::int64_t extent, std::int64_t width, int nodes) {
  std::vector<std::int64_t> cuts{0};
  for (int node = 0; node < nodes; ++node) {
    cuts.push_back(cuts.back() + std::min(width, extent - cuts.back()));
  }
  return cuts;
}

std::vector<std::int64_t> given_cuts(std::size_t dimension, std::int64_t extent,
                                     const integers& sizes, int nodes) {
  if (std::ssize(sizes) != nodes) {
    refuse_dimension(dimension, "is spread over " + counted(nodes, "node") + ", but gblock has " +
                                    counted(sizes.size(), "size"));
  }
  std::vector<std::int64_t> cuts{0};
  for (const std::int64_t size : sizes) {
    if (size < 0) {
      refuse_dimension(dimension, "has a gblock size of " + text_of(size));
    }
    cuts.push_back(cuts.back() + std::min(size, largest_extent + 1 - cuts.back()));
  }
  if (cuts.back() != extent) {
    refuse_dimension(dimension, "has the extent " + text_of(extent) +
                                    ", but its gblock sizes add up to " + text_of(cuts.back()));
  }
  return cuts;
}

void distribute(Axis& axis, std::size_t dimension, const distribution& rule, int nodes) {
  if (rule.kind == Rule::gblock) {
    axis.cuts = given_cuts(dimension, axis.extent, rule.sizes, nodes);
    return;
  }
  const std::int64_t covering = std::max<std::int64_t>(divided_up(axis.extent, nodes), 1);
  const std::int64_t width = rule.sizes.empty() ? covering : rule.sizes.front();
  axis.is_cyclic = rule.kind == Rule::cyclic;
  if (width < 1) {
    refuse_dimension(dimension, "is dealt out in widths of " + text_of(width));
  }
  if (width >= covering || (axis.is_cyclic && nodes == 1)) {
    axis.cuts = even_cuts(axis.extent, std::max(width, covering), nodes);
  } else if (axis.is_cyclic) {
    axis.cuts.clear();
    axis.run_width = width;
    axis.period = width * nodes;
  } else {
    refuse_dimension(dimension, "has the extent " + text_of(axis.extent) + ", which " +
                                    counted(nodes, "block") + " of " + text_of(width) +
                                    " cannot cover");
  }
}

std::vector<Axis> distributed_axes(const node_grid& grid, const integers& extents,
                                   const std::vector<distribution>& rules) {
  std::vector<Axis> axes = axes_of(extents, rules.size(), "distribution");
  const auto spread =
      std::ssize(rules) - std::ranges::count(rules, Rule::whole, &distribution::kind);
  if (spread != std::ssize(grid.shape())) {
    throw error("a layout distributes " + counted(spread, "dimension") + ", but its grid has " +
                std::to_string(grid.shape().size()) +
                "; reshape the grid, or replicate with layout::aligned or layout::replicated");
  }
  std::size_t next = 0;
  for (std::size_t d = 0; d < axes.size(); ++d) {
    if (rules[d].kind != Rule::whole) {
      distribute(axes[d], d, rules[d], grid.shape()[next]);
      axes[d].grid_dimension = next++;
    }
  }
  return axes;
}

}  // namespace

index_set Axis::owned_at(int coordinate) const noexcept {
  if (cuts.empty()) {
    return {{0, extent}, (coordinate * run_width) - offset, run_width, period};
  }
  const auto at = static_cast<std::size_t>(coordinate);
  return index_set({cuts[at] - offset, cuts[at + 1] - offset}).within({0, extent});
}

int Axis::coordinate_of(std::int64_t index) const noexcept {
  if (cuts.empty()) {
    return static_cast<int>((index + offset) % period / run_width);
  }
  return static_cast<int>(std::ranges::upper_bound(cuts, index + offset) - cuts.begin() - 1);
}

layout Layout::make(const node_grid& handle, std::vector<Axis> axes) {
  Layout made{.nodes = handle, .axes = std::move(axes)};
  for (std::size_t d = 0; d < handle.shape().size(); ++d) {
    if (std::ranges::count(made.axes, std::optional(d), &Axis::grid_dimension) == 0) {
      made.replicated.push_back(d);
    }
  }
  return layout(std::make_shared<const Layout>(std::move(made)));
}

std::vector<std::int64_t> Layout::extents() const {
  std::vector<std::int64_t> all(axes.size());
  std::ranges::transform(axes, all.begin(), &Axis::extent);
  return all;
}

int Layout::coordinate(int node, std::size_t dimension) const noexcept {
  const std::optional<std::size_t> along = axes[dimension].grid_dimension;
  return along ? grid().coordinate(node, *along) : 0;
}

index_set Layout::owned(int node, std::size_t dimension) const noexcept {
  return node < 0 ? index_set() : axes[dimension].owned_at(coordinate(node, dimension));
}

bool Layout::supplies(int node, int rank) const noexcept {
  const int taker = grid().node_of(rank);
  return std::ranges::all_of(replicated, [&](std::size_t d) {
    const int chosen = taker >= 0 ? grid().coordinate(taker, d) : rank % grid().shape[d];
    return grid().coordinate(node, d) == chosen;
  });
}

box Layout::checked(const box& part) const {
  if (part.empty()) {
    box all(axes.size());
    std::ranges::transform(axes, all.begin(),
                           [](const Axis& axis) { return interval(0, axis.extent); });
    return all;
  }
  const auto is_inside = [](interval range, const Axis& axis) {
    return range.end <= range.begin || (range.begin >= 0 && range.end <= axis.extent);
  };
  if (!std::ranges::equal(part, axes, is_inside)) {
    throw error("an array of " + joined(extents(), " x ") + " has no part " + joined(part, " x "));
  }
  return part;
}

}  // namespace heddle::arrays

namespace heddle {

using arrays::Axis;
using arrays::Layout;

layout::layout(std::shared_ptr<const Layout> state) noexcept : state_(std::move(state)) {}

layout::layout(const node_grid& grid, const integers& extents,
               const std::vector<distribution>& rules)
    : layout(Layout::make(grid, arrays::distributed_axes(grid, extents, rules))) {}

layout layout::replicated(const node_grid& grid, const integers& extents) {
  return Layout::make(grid, arrays::axes_of(extents, extents.size(), "distribution"));
}

layout layout::aligned(const integers& extents, const std::vector<alignment>& ties) const {
  std::vector<Axis> axes = arrays::axes_of(extents, ties.size(), "alignment");
  for (std::size_t d = 0; d < axes.size(); ++d) {
    const auto [target, offset] = ties[d];
    if (target == alignment{}.dimension) {
      continue;
    }
    const std::int64_t room = extent(target);
    const std::int64_t own_extent = axes[d].extent;
    const std::string tie = "is aligned with dimension " + arrays::text_of(target);
    if (std::ranges::count(ties, target, &alignment::dimension) > 1) {
      arrays::refuse_dimension(d, tie + ", and so is another");
    }
    if (offset < 0 || offset > room - own_extent) {
      arrays::refuse_dimension(d, tie + ", whose extent of " + arrays::text_of(room) +
                                      " has no room for " + arrays::text_of(own_extent) +
                                      " at the offset " + arrays::text_of(offset));
    }
    axes[d] = state_->axes[static_cast<std::size_t>(target)];
    axes[d].extent = own_extent;
    axes[d].offset += offset;
  }
  return Layout::make(grid(), std::move(axes));
}

const node_grid& layout::grid() const noexcept { return state_->nodes; }

int layout::dimensions() const noexcept { return static_cast<int>(state_->axes.size()); }

std::int64_t layout::extent(int dimension) const {
  return state_->axes[arrays::checked_dimension(dimension, state_->axes.size(), "the layout")]
      .extent;
}

index_set layout::owned(int dimension) const {
  return state_->owned(grid().node(),
                       arrays::checked_dimension(dimension, state_->axes.size(), "the layout"));
}

int layout::owner(const integers& index) const {
  box element;
  for (const std::int64_t each : index) {
    const std::int64_t at = std::min(each, arrays::largest_extent);
    element.emplace_back(at, at + 1);
  }
  element = state_->checked(element);
  int node = 0;
  for (std::size_t d = 0; d < element.size(); ++d) {
    if (const Axis& axis = state_->axes[d]; axis.grid_dimension) {
      node += axis.coordinate_of(element[d].begin) * state_->grid().strides[*axis.grid_dimension];
    }
  }
  return node;
}

bool layout::is_first_replica() const noexcept {
  return grid().is_member() && std::ranges::all_of(state_->replicated, [&](std::size_t d) {
           return state_->grid().coordinate(grid().node(), d) == 0;
         });
}

}  // namespace heddle
