// Where a function space's dofs are. Each entity has a block of them: strands, each of which has
// one dof of every layer in a row.
#pragma once

#include <array>
#include <functional>
#include <heddle/array/indices.hpp>
#include <string>
#include <vector>

#include "array/listed.hpp"
#include "grid/mesh/part.hpp"

namespace heddle::grids {

using ElementShape = grid::detail::element_shape;

class Space {
 public:
  /// Throws `heddle::error` if a rank would have too many dofs.
  Space(ElementShape its_element, const Topology& whole, const Part& part);

  /// As in "w0<1>".
  [[nodiscard]] std::string name() const;

  /// How many the rank stores, up to a level of its entities.
  [[nodiscard]] int dofs_up_to(int level) const {
    return ends_.at(static_cast<std::size_t>(level - owned_level));
  }
  [[nodiscard]] std::int64_t whole_dofs() const noexcept;

  // An entity's block, on this rank and in a snapshot.
  [[nodiscard]] interval stored(Number entity) const noexcept;
  [[nodiscard]] interval in_whole(Number entity) const noexcept;

  /// What an exchange to this level sends and gets.
  [[nodiscard]] arrays::RunLists halo_runs(int level) const;
  /// Between the dofs that `node` owns, which go that way, and a snapshot on node 0.
  [[nodiscard]] arrays::RunLists whole_runs(arrays::Way way, int node) const;

  /// Of the entities whose first cell this is. `visit` gets an entity, a place in its block, and a
  /// position.
  void for_each_dof(Number cell,
                    const std::function<void(Number, int, grid::vector3)>& visit) const;

  const ElementShape element;
  std::vector<std::int32_t> map;  // For a kernel's `mapped`, as is the next.
  std::vector<std::int8_t> signs;

 private:
  /// One of the element's dofs.
  struct Seat {
    std::size_t slot;
    std::array<int, 2> places;  // In the block; the second if its side runs against the edge.
    grid::vector3 node;
    bool is_next_layers;  // Whether the layer above has it too.
    bool has_sign;
  };

  void find_seats();
  [[nodiscard]] int block_size(Number entity) const noexcept;
  [[nodiscard]] bool is_reversed(Number cell, std::size_t slot) const noexcept;
  [[nodiscard]] bool is_negated(Number cell, const Seat& seat) const noexcept;

  const Topology& whole_;
  const Part& part_;
  std::vector<Seat> seats_;
  std::array<int, 3> block_sizes_{};  // By kind of entity.
  Table<std::int32_t> starts_;        // By entity of the whole mesh.
  std::array<int, deepest_level - owned_level + 1> ends_{};
};

}  // namespace heddle::grids
