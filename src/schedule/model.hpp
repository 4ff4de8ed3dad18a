// Kernels' calls and the loops that run them, as far as legality goes. It knows no language, and
// runs nothing.
#pragma once

#include <algorithm>
#include <heddle/detail/grid/kernel_info.hpp>
#include <heddle/devices.hpp>
#include <string>
#include <vector>

namespace heddle::schedules {

using Item = grid::detail::item;
using Reach = grid::detail::reach;
using Use = grid::detail::use;

struct Access {
  [[nodiscard]] bool writes() const noexcept { return how != Use::read; }
  [[nodiscard]] bool reduces() const noexcept { return how >= Use::sum; }

  std::size_t datum = 0;  // A field or a reduction's variable, by its number in the names.
  Use how = Use::read;
  Reach around;
  bool is_shared = false;  // Whether two cells or edges may touch the same dof.
};

struct Call {
  std::string kernel;
  Item visits;
  std::string space;  // What it runs over, in words. On a mesh, fused calls must agree on it.
  std::vector<Access> accesses;
  // Each of these is a sentence about the kernel, or empty.
  std::string why_not_on_device{};
  std::string why_ordered{};  // Why its items must run alone, one at a time and in order.
  bool has_effects = false;   // On more than its accesses. It is then ordered.
};

/// What a front end calls things.
struct Vocabulary {
  const char* device = "CUDA";
  const char* across_stencils = "overlapping";
  const char* to_cross_stencils = "Tiles that overlap would allow it.";
};

/// What was asked for, in the order in which it has its meaning.
struct Algorithm {
  [[nodiscard]] bool is_on_mesh() const noexcept { return calls.front().visits >= Item::dof; }

  std::vector<std::string> names;
  std::vector<Call> calls;  // At least one.
  int deepest_halo = 0;
  Vocabulary words{};
};

/// For a loop whose source is generated.
struct Wording {
  bool has_bounds = false;
  bool is_inlined = false;  // As far as its kernels allow.
  bool is_threaded = false;
  bool drops_temporaries = false;

  friend bool operator==(const Wording&, const Wording&) = default;
};

struct Loop {
  std::vector<std::size_t> calls;
  bool is_overlapped = false;  // Whether a call needs an earlier one's work at its neighbours.
  bool is_coloured = false;
  int tile_x = 0;  // Zero leaves the choice to whoever runs it, as for the next.
  int tile_y = 0;
  int halo_depth = 0;
  processor place = processor::cpu;
  Wording wording{};

  friend bool operator==(const Loop&, const Loop&) = default;
};

struct Arrangement {
  std::vector<Loop> loops;
  int runs_in_tile = 1;  // Above 1, there is one loop.
};

/// Whether it goes to another column.
inline bool is_horizontal(const Reach& around) noexcept {
  return around.west + around.east + around.south + around.north > 0;
}

/// How many columns away it goes.
inline int depth_of(const Reach& around) noexcept {
  return std::max({around.west, around.east, around.south, around.north});
}

/// Whether it has a call that writes dofs that its cells or edges share.
bool writes_shared_dofs(const Algorithm& algorithm, const Loop& loop);

/// As `schedule::view` gives it.
std::string view(const Algorithm& algorithm, const Arrangement& arrangement);

}  // namespace heddle::schedules
