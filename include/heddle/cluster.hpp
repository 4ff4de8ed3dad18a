// One program on many nodes: `main` runs on rank 0, and named tasks run on every rank.
#pragma once

#include <cstddef>
#include <cstdint>
#include <heddle/detail/config.hpp>
#include <vector>

namespace heddle {

/// Call it early in `main`: after `configure` and `set_policy`, and before any named task. Under
/// mpirun or srun it returns only on rank 0, and the other ranks run tasks until that one ends.
/// Without a launcher it does nothing. Throws `heddle::error` if the ranks cannot work together.
HEDDLE_API void use_cluster();

/// Each rank is a node. Without use_cluster(), or without a launcher, there is one.
[[nodiscard]] HEDDLE_API int node_count() noexcept;
[[nodiscard]] HEDDLE_API int this_node() noexcept;

/// The node of block (i, j) in a 2-D cyclic map over all the nodes, on the squarest grid.
[[nodiscard]] HEDDLE_API int cyclic_node(std::size_t i, std::size_t j) noexcept;

/// On rank 0, since the process started.
struct cluster_totals {
  std::vector<std::uint64_t> tasks;  // By node: the named tasks that were free to leave node 0.
  std::uint64_t remote_tasks = 0;    // Their sum, without node 0.
  std::uint64_t bytes_from_node_0 = 0;
  std::uint64_t bytes_to_node_0 = 0;
  std::uint64_t bytes_between_others = 0;
};

[[nodiscard]] HEDDLE_API cluster_totals cluster_statistics();

}  // namespace heddle
