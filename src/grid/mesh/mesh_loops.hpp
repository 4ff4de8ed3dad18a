// One loop over a mesh's dofs, cells or edges.
#pragma once

#include <span>
#include <vector>

#include "grid/mesh/mesh_field.hpp"

namespace heddle::grids {

/// How far a loop goes, and so which halos it needs and which it leaves right. A rank runs every
/// item that adds to its own dofs, so increments are never sent.
class Coverage {
 public:
  /// The calls' results are to be right to `depth`. With 0, they need be right only where owned.
  Coverage(std::span<const Call> calls, int depth);

  /// The fields that must be exchanged first, and to which level.
  [[nodiscard]] std::vector<std::pair<MeshField*, int>> dirty_fields() const;
  [[nodiscard]] bool writes(const MeshField* field) const;
  /// After the loop.
  void mark_results() const;

  int level = 0;             // Of the last dofs, cells or edges that it runs.
  bool shares_dofs = false;  // Whether two items write the same one.

 private:
  /// `visit` gets a field and the kernel's operand, in the order of the calls.
  void for_each_field(const auto& visit) const;
  /// The same for those whose values from before the loop matter.
  void for_each_input(const auto& visit) const;

  std::span<const Call> calls_;
  Item visits_;
  int depth_;
};

struct LoopManner {
  bool is_coloured = false;
  int halo_depth = 0;
};

/// Collective. The calls run over the same things, and may be fused.
void run_loop(Mesh& mesh, std::span<const Call> calls, LoopManner manner);

}  // namespace heddle::grids
