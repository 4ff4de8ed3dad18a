#include "grid/mesh/space.hpp"

#include <heddle/error.hpp>
#include <limits>
#include <map>

namespace heddle::grids {
namespace {

using arrays::Way;
using grid::detail::element_dof;
using grid::detail::line_element;

/// Names a strand alike from every cell that has it: its component, its two horizontal nodes, and
/// its vertical one. On an edge, both horizontal components count as 0.
using Strand = std::array<int, 4>;

struct Site {
  std::size_t slot;
  std::array<Strand, 2> strands;  // The second if its side runs against the edge.
};

/// 0 or 1 if the node is at that end, and shared with the next cell.
std::optional<std::size_t> end_of(const line_element& line, int node) {
  if (!line.is_continuous || (node > 0 && node + 1 < line.nodes)) {
    return std::nullopt;
  }
  return node > 0 ? 1 : 0;
}

Site site_of(const ElementShape& element, const element_dof& dof) {
  const auto end_along = [&](int axis) {
    return end_of(element.line(dof.component, axis), dof.node[axis]);
  };
  const int height = end_along(2) ? 0 : dof.node[2];
  const auto [x, y] = std::pair(end_along(0), end_along(1));
  if (x && y) {
    const Strand only{2, 0, 0, height};
    return {*x + (2 * *y), {only, only}};
  }
  if (!x && !y) {
    const Strand own{dof.component, dof.node[0], dof.node[1], height};
    return {own_slot, {own, own}};
  }
  const int along = x ? 1 : 0;
  const int component = dof.component == 2 ? 2 : 0;
  const int from_far_end = element.line(dof.component, along).nodes - 1 - dof.node[along];
  return {first_side + (x ? *x : 2 + *y),
          {Strand{component, dof.node[along], 0, height}, {component, from_far_end, 0, height}}};
}

}  // namespace

Space::Space(ElementShape its_element, const Topology& whole, const Part& part)
    : element(its_element),
      whole_(whole),
      part_(part),
      starts_(static_cast<std::size_t>(whole.entities())) {
  find_seats();
  std::int64_t next = 0;
  for (const auto [entity, level] : part.entities) {
    starts_[entity] = static_cast<std::int32_t>(next);
    next += block_size(entity);
    if (next > std::numeric_limits<std::int32_t>::max()) {
      throw error("a rank would have over 2^31 dofs of " + name() + " on " + whole.text());
    }
    std::fill(ends_.begin() + (level - owned_level), ends_.end(), static_cast<int>(next));
  }
  for (const Number cell : part.cells) {
    for (const Seat& seat : seats_) {
      const int place = seat.places.at(is_reversed(cell, seat.slot) ? 1 : 0);
      map.push_back(starts_[whole.cells[cell].at(seat.slot)] + place);
      signs.push_back(is_negated(cell, seat) ? -1 : 1);
    }
  }
}

void Space::find_seats() {
  std::array<std::map<Strand, int>, 3> starts;  // By kind of entity.
  for (int number = 0; number < element.dofs(); ++number) {
    const element_dof dof = element.dof(number);
    const Site site = site_of(element, dof);
    const std::size_t kind = site.slot / first_side;
    const std::optional<std::size_t> end = end_of(element.line(dof.component, 2), dof.node[2]);
    const auto place_of = [&](const Strand& strand) {
      const auto [found, is_new] = starts.at(kind).try_emplace(strand, block_sizes_.at(kind));
      block_sizes_.at(kind) += is_new ? whole_.layers + (end ? 1 : 0) : 0;
      return found->second + (end == 1 ? 1 : 0);
    };
    const auto node = [&](int axis) {
      return element.line(dof.component, axis).node(dof.node[axis]);
    };
    seats_.push_back({.slot = site.slot,
                      .places = {place_of(site.strands[0]), place_of(site.strands[1])},
                      .node = {node(0), node(1), node(2)},
                      .is_next_layers = end == 1,
                      .has_sign = kind == 1 && dof.component < 2});
  }
}

/// An edge runs from its lower vertex.
bool Space::is_reversed(Number cell, std::size_t slot) const noexcept {
  if (slot < first_side || slot == own_slot) {
    return false;
  }
  const auto [from, to] = side_corners.at(slot - first_side);
  return whole_.cells[cell].at(from) > whole_.cells[cell].at(to);
}

/// A tangent is positive along its edge, and a normal out of the edge's first cell.
bool Space::is_negated(Number cell, const Seat& seat) const noexcept {
  if (!seat.has_sign) {
    return false;
  }
  if (element.family == grid::detail::space_family::w1) {
    return is_reversed(cell, seat.slot);
  }
  const std::size_t side = seat.slot - first_side;
  const bool axis_points_out = side % 2 == 1;
  return axis_points_out != (whole_.edge_at(cell, side).cells[0] == cell);
}

std::string Space::name() const {
  constexpr std::array families{"w0", "w1", "w2", "w2v", "w3", "wtheta"};
  return families.at(static_cast<std::size_t>(element.family)) +
         ("<" + std::to_string(element.order) + ">");
}

int Space::block_size(Number entity) const noexcept {
  return block_sizes_.at(static_cast<std::size_t>(whole_.kind_of(entity)));
}

interval Space::stored(Number entity) const noexcept {
  return {starts_[entity], starts_[entity] + block_size(entity)};
}

interval Space::in_whole(Number entity) const noexcept {
  const std::int64_t vertices = std::min(entity, whole_.vertices);
  const std::int64_t edges = std::min<std::int64_t>(entity - vertices, whole_.edges.count());
  const std::int64_t first = (vertices * block_sizes_[0]) + (edges * block_sizes_[1]) +
                             ((entity - vertices - edges) * block_sizes_[2]);
  return {first, first + block_size(entity)};
}

std::int64_t Space::whole_dofs() const noexcept { return in_whole(whole_.entities() - 1).end; }

arrays::RunLists Space::halo_runs(int level) const {
  arrays::RunLists runs;
  for (const Way way : {Way::out, Way::in}) {
    for (const auto& [node, list] : way == Way::out ? part_.lent : part_.borrowed) {
      for (const LevelledEntity& each : list) {
        runs.add(way, node, each.level <= level ? stored(each.entity) : interval());
      }
    }
  }
  return runs;
}

arrays::RunLists Space::whole_runs(Way way, int node) const {
  arrays::RunLists runs;
  for (Number entity = 0; entity < whole_.entities(); ++entity) {
    const int owner = part_.owner_of(entity);
    if (owner == node) {
      runs.add(way, 0, stored(entity));
    }
    if (node == 0) {
      runs.add(way == Way::out ? Way::in : Way::out, owner, in_whole(entity));
    }
  }
  return runs;
}

void Space::for_each_dof(Number cell,
                         const std::function<void(Number, int, grid::vector3)>& visit) const {
  const Topology::Corners corners = whole_.corners_of(cell);
  grid::detail::mesh_frame frame = whole_.frame();
  frame.corners = corners.data();
  const grid::cell shape(frame, 0);
  for (const Seat& seat : seats_) {
    const Number entity = whole_.cells[cell].at(seat.slot);
    if (whole_.first_cells[entity] != cell) {
      continue;
    }
    const int place = seat.places.at(is_reversed(cell, seat.slot) ? 1 : 0);
    for (int k = seat.is_next_layers ? whole_.layers - 1 : 0; k < whole_.layers; ++k) {
      visit(entity, place + k, shape.position(seat.node, k));
    }
  }
}

}  // namespace heddle::grids
