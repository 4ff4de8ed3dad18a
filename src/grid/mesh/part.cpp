#include "grid/mesh/part.hpp"

#include <metis.h>

#include <algorithm>
#include <heddle/error.hpp>
#include <numeric>
#include <set>

namespace heddle::grids {
namespace {

constexpr std::int8_t far_away = deepest_level + 2;

/// METIS writes complaints to standard output when a part would have next to no cells.
constexpr int least_cells_for_metis = 16;

bool ask_metis(const Topology& whole, idx_t parts, Table<int>& owners) {
  std::vector<idx_t> starts{0};
  std::vector<idx_t> adjacent;
  for (Number cell = 0; cell < whole.cells.count(); ++cell) {
    for (std::size_t side = 0; side < 4; ++side) {
      adjacent.push_back(whole.neighbour(cell, side));
    }
    starts.push_back(static_cast<idx_t>(adjacent.size()));
  }
  idx_t count = whole.cells.count();
  idx_t constraints = 1;
  idx_t cut = 0;
  std::vector<idx_t> answer(owners.size());
  const int code = METIS_PartGraphRecursive(&count, &constraints, starts.data(), adjacent.data(),
                                            nullptr, nullptr, nullptr, &parts, nullptr, nullptr,
                                            nullptr, &cut, answer.data());
  owners.assign(answer.begin(), answer.end());
  return code == METIS_OK;
}

Table<int> partition(const Topology& whole, const node_grid& nodes) {
  Table<int> owners(whole.cells.size());
  if (nodes.size() == 1 || owners.count() / nodes.size() < least_cells_for_metis) {
    for (Number cell = 0; cell < owners.count(); ++cell) {
      owners[cell] = static_cast<int>(std::int64_t{cell} * nodes.size() / owners.count());
    }
    return owners;
  }
  if (!nodes.broadcast(nodes.node() != 0 || ask_metis(whole, nodes.size(), owners))) {
    throw error("METIS could not partition " + whole.text());
  }
  nodes.broadcast(std::span(owners.data(), owners.size()));
  return owners;
}

/// Of each cell, from those that are chosen.
Table<std::int8_t> levels_from(const Topology& whole, const auto& is_chosen) {
  Table<std::int8_t> levels(whole.cells.size(), far_away);
  Table<std::int8_t> of_vertices(static_cast<std::size_t>(whole.vertices), far_away);
  for (std::int8_t level = 0; level < far_away; ++level) {
    for (Number cell = 0; cell < levels.count(); ++cell) {
      const auto corners = std::span(whole.cells[cell]).first(4);
      const auto is_inside = [&](Number vertex) { return of_vertices[vertex] < level; };
      if (levels[cell] == far_away &&
          (is_chosen(cell) || std::ranges::any_of(corners, is_inside))) {
        levels[cell] = level;
        for (const Number vertex : corners) {
          of_vertices[vertex] = std::min(of_vertices[vertex], level);
        }
      }
    }
  }
  return levels;
}

/// The entities that a node holds and that `is_wanted`, in rising order.
std::vector<LevelledEntity> held_with(const Topology& whole, const Table<std::int8_t>& cell_levels,
                                      const auto& is_wanted) {
  std::map<Number, int> levels;
  for (Number cell = 0; cell < cell_levels.count(); ++cell) {
    for (const Number entity : whole.cells[cell]) {
      if (cell_levels[cell] <= deepest_level && is_wanted(entity)) {
        int& level = levels.try_emplace(entity, far_away).first->second;
        level = std::min<int>(level, cell_levels[cell]);
      }
    }
  }
  std::vector<LevelledEntity> list;
  list.reserve(levels.size());
  for (const auto& [entity, level] : levels) {
    list.push_back({entity, level});
  }
  return list;
}

struct Visit {
  Turn turn;
  Number item;
  bool needs_no_halo;
};

void add_patches(Route& route, std::vector<Visit>& visits) {
  std::ranges::sort(visits, {}, [](const Visit& each) { return std::pair(each.turn, each.item); });
  const Turn* last = nullptr;
  for (const Visit& each : visits) {
    if (last == nullptr || last->stage != each.turn.stage) {
      route.stages.emplace_back();
    }
    if (last == nullptr || last->patch != each.turn.patch) {
      route.stages.back().push_back({static_cast<int>(route.items.size()), 0, true});
    }
    route.stages.back().back().count += 1;
    route.stages.back().back().needs_no_halo &= each.needs_no_halo;
    route.items.push_back(each.item);
    last = &each.turn;
  }
}

void add_colours(Route& route, const std::vector<Visit>& visits) {
  std::map<std::pair<int, int>, std::vector<Number>> groups;
  for (const Visit& each : visits) {
    groups[{each.turn.stage, each.turn.colour}].push_back(each.item);
  }
  for (const auto& [turn, items] : groups) {
    route.by_colour.insert(route.by_colour.end(), items.begin(), items.end());
    route.colour_sizes.push_back(static_cast<int>(items.size()));
  }
}

}  // namespace

Part::Part(const Topology& whole, const node_grid& nodes)
    : whole_(whole),
      node_(nodes.node()),
      owners_(partition(whole, nodes)),
      levels_(levels_from(whole, [this](Number cell) { return owners_[cell] == node_; })),
      local_numbers_(whole.cells.size()),
      foreign_levels_(levels_from(whole, [this](Number cell) { return owners_[cell] != node_; })) {
  list_cells();
  list_edges();
  list_entities();
  list_copies();
}

/// A neighbour that is not held is never read, and is given as cell 0.
void Part::list_cells() {
  for (Number cell = 0; cell < levels_.count(); ++cell) {
    if (levels_[cell] <= deepest_level) {
      cells.push_back(cell);
      owned_cells_ += levels_[cell] == 0 ? 1U : 0U;
    }
  }
  std::ranges::sort(cells, {}, [this](Number cell) {
    return std::tuple(levels_[cell], whole_.cell_turns[cell].patch, cell);
  });
  for (Number local = 0; local < cells.count(); ++local) {
    local_numbers_[cells[local]] = local;
  }
  for (const Number cell : cells) {
    corners.push_back(whole_.corners_of(cell));
    std::array<Number, 4>& around = neighbours.emplace_back();
    for (std::size_t side = 0; side < around.size(); ++side) {
      around.at(side) = local_numbers_[whole_.neighbour(cell, side)];
    }
  }
}

void Part::list_edges() {
  for (const bool is_owned : {true, false}) {
    owned_edges_ = edges.size();
    for (Number number = 0; number < whole_.edges.count(); ++number) {
      grid::detail::edge_ends edge = whole_.edges[number];
      const bool is_held =
          std::max(levels_[edge.cells[0]], levels_[edge.cells[1]]) <= deepest_level;
      if (is_held && is_owned == (owners_[edge.cells[0]] == node_)) {
        edge.cells[0] = local_numbers_[edge.cells[0]];
        edge.cells[1] = local_numbers_[edge.cells[1]];
        edges.push_back(edge);
        edge_numbers_.push_back(number);
      }
    }
  }
}

/// By level, and within that as the cells come to them.
void Part::list_entities() {
  Table<char> is_listed(static_cast<std::size_t>(whole_.entities()));
  std::vector<LevelledEntity> copies;
  for (const Number cell : cells) {
    for (const Number entity : whole_.cells[cell]) {
      if (std::exchange(is_listed[entity], 1) != 0) {
        continue;
      }
      if (owner_of(entity) == node_) {
        entities.push_back({entity, owned_level});
      } else {
        copies.push_back({entity, levels_[cell]});
      }
    }
  }
  entities.insert(entities.end(), copies.begin(), copies.end());
}

void Part::list_copies() {
  std::set<int> near_nodes;
  for (Number cell = 0; cell < levels_.count(); ++cell) {
    if (levels_[cell] > 0 && levels_[cell] < far_away) {
      near_nodes.insert(owners_[cell]);
    }
  }
  for (const int other : near_nodes) {
    const auto theirs = levels_from(whole_, [&](Number cell) { return owners_[cell] == other; });
    lent[other] = held_with(whole_, theirs, [&](Number each) { return owner_of(each) == node_; });
    borrowed[other] =
        held_with(whole_, levels_, [&](Number each) { return owner_of(each) == other; });
  }
}

grid::detail::mesh_frame Part::frame() const noexcept {
  grid::detail::mesh_frame made = whole_.frame();
  made.corners = reinterpret_cast<const double*>(corners.data());
  made.neighbours = reinterpret_cast<const Number*>(neighbours.data());
  made.edges = edges.data();
  return made;
}

std::size_t Part::items(Item kind) const noexcept {
  return kind == Item::cell ? cells.size() : edges.size();
}

std::size_t Part::owned_items(Item kind) const noexcept {
  return kind == Item::cell ? owned_cells_ : owned_edges_;
}

/// Then neither it nor a neighbour has a vertex in common with another node's cell.
bool Part::is_far_from_halo(Number cell) const { return foreign_levels_[cell] > 2; }

const Route& Part::route(Item kind, int level) {
  const auto [place, is_new] = routes_.try_emplace({kind, level});
  if (!is_new) {
    return place->second;
  }
  std::vector<Visit> visits;
  for (Number item = 0; std::cmp_less(item, items(kind)); ++item) {
    const bool is_cell = kind == Item::cell;
    const Number first = cells[is_cell ? item : edges[item].cells[0]];
    const Number second = cells[is_cell ? item : edges[item].cells[1]];
    if (std::min(levels_[first], levels_[second]) <= level) {
      const Turn turn = is_cell ? whole_.cell_turns[first] : whole_.edge_turns[edge_numbers_[item]];
      visits.push_back({turn, item, is_far_from_halo(first)});
    }
  }
  add_patches(place->second, visits);
  add_colours(place->second, visits);
  return place->second;
}

}  // namespace heddle::grids
