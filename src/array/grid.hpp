#pragma once

#include <heddle/array/node_grid.hpp>
#include <memory>
#include <vector>

#include "array/context.hpp"

namespace heddle::arrays {

/// What a `node_grid` is.
struct Grid {
  static const Grid& of(const node_grid& handle) noexcept { return *handle.grid_; }
  static node_grid make(std::shared_ptr<Context> context, std::vector<int> shape,
                        std::vector<int> ranks);
  /// This process, without MPI. It has no barrier, communicator or files.
  HEDDLE_API static node_grid alone();

  /// For elements whose type is known only at run time.
  static void reduce(const node_grid& handle, std::span<std::byte> bytes,
                     const detail::combiner& combiner) {
    handle.reduce_bytes(bytes, combiner);
  }

  [[nodiscard]] int size() const noexcept { return static_cast<int>(ranks.size()); }
  [[nodiscard]] int rank_of(int node) const noexcept {
    return ranks[static_cast<std::size_t>(node)];
  }
  /// -1 if that rank is not in the grid.
  [[nodiscard]] int node_of(int rank) const noexcept {
    return nodes[static_cast<std::size_t>(rank)];
  }
  [[nodiscard]] int coordinate(int node, std::size_t dimension) const noexcept {
    return node / strides[dimension] % shape[dimension];
  }

  /// Collective the first time. The caller holds the Turn, and is a member.
  [[nodiscard]] MPI_Comm communicator() const;

  std::shared_ptr<Context> context;
  std::vector<int> shape;
  std::vector<int> ranks;  // In the context, by node.
  std::vector<int> strides{};
  std::vector<int> nodes{};  // By rank.
  int own_node = -1;
  mutable MPI_Comm known_communicator = MPI_COMM_NULL;
};

/// From now on `node_grid::world()` has only these ranks, as a workflow's gang does.
HEDDLE_API void set_world(MPI_Comm ranks) noexcept;

/// Throws `heddle::error` unless `what` has that dimension.
std::size_t checked_dimension(int dimension, std::size_t count, const char* what);

}  // namespace heddle::arrays
