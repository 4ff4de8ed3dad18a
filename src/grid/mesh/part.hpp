// This rank's part of a mesh, and the rings of cells around it.
//
// A cell's level is 0 if the rank owns it, and otherwise one more than that of the nearest cell
// with which it shares a vertex. An entity belongs to the owner of its first cell, where its level
// is `owned_level`. Elsewhere it has the lowest level of its cells.
#pragma once

#include <heddle/array/node_grid.hpp>
#include <map>
#include <span>

#include "grid/calls.hpp"
#include "grid/mesh/topology.hpp"

namespace heddle::grids {

inline constexpr int owned_level = -1;
/// The deepest that a schedule may compute. Its loops then read two levels further.
inline constexpr int deepest_computed = 2;
inline constexpr int deepest_level = deepest_computed + 2;

struct LevelledEntity {
  Number entity;
  int level;
};

/// The cells or edges up to some level, by their local numbers and in their turns.
struct Route {
  struct Patch {
    int first;  // In the items.
    int count;
    bool needs_no_halo;
  };

  std::vector<Number> items;
  std::vector<std::vector<Patch>> stages;
  /// For a device: the same items by stage and colour, and the size of each such group.
  std::vector<Number> by_colour;
  std::vector<int> colour_sizes;
};

class Part {
 public:
  /// Collective.
  Part(const Topology& whole, const node_grid& nodes);

  [[nodiscard]] int owner_of(Number entity) const noexcept {
    return owners_[whole_.first_cells[entity]];
  }
  [[nodiscard]] grid::detail::mesh_frame frame() const noexcept;
  /// Those that it owns are numbered first.
  [[nodiscard]] std::size_t items(Item kind) const noexcept;
  [[nodiscard]] std::size_t owned_items(Item kind) const noexcept;
  [[nodiscard]] const Route& route(Item kind, int level);

  Table<Number> cells;                   // By local number, their numbers in the whole mesh.
  std::vector<LevelledEntity> entities;  // In the order in which they are stored.
  /// For each other node, its copies of this one's entities and this one's of its, in rising order.
  std::map<int, std::vector<LevelledEntity>> lent;
  std::map<int, std::vector<LevelledEntity>> borrowed;

  // The frame's tables.
  Table<Topology::Corners> corners;
  Table<std::array<Number, 4>> neighbours;
  Table<grid::detail::edge_ends> edges;

 private:
  void list_cells();
  void list_edges();
  void list_entities();
  void list_copies();
  [[nodiscard]] bool is_far_from_halo(Number cell) const;

  const Topology& whole_;
  const int node_;
  Table<int> owners_;  // By cell of the whole mesh, as are the next two.
  Table<std::int8_t> levels_;
  Table<Number> local_numbers_;
  Table<Number> edge_numbers_;  // By local number, in the whole mesh.
  std::size_t owned_cells_ = 0;
  std::size_t owned_edges_ = 0;
  Table<std::int8_t> foreign_levels_;  // By cell, its distance from those of other nodes.
  std::map<std::pair<Item, int>, Route> routes_;
};

}  // namespace heddle::grids
