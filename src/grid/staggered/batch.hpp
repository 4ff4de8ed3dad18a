// Some calls as one pass over the grid: steps that hand rows to each other through buffers.
#pragma once

#include <cstdint>
#include <vector>

#include "grid/staggered/sketch.hpp"

namespace heddle::grids {

/// One version of a field, or one reduction's values.
struct Buffer {
  enum class Home : std::uint8_t {
    scratch,  // A few rows at a time, in each tile.
    input,    // The field's storage, as the pass found it.
    output,   // The storage that the field has afterwards.
  };

  Home home;
  Shape shape;
  std::size_t field = 0;  // Unless it is scratch.
  Parts read = 0;         // What steps read of it,
  Reach need{};           // and how far outside a tile.
};

struct BufferUse {
  std::size_t buffer;
  bool is_written;
  Parts parts;
  Reach around{};
};

struct Step {
  enum class Kind : std::uint8_t { kernel, copy, clear, fold };

  Kind kind;
  PointKind points;
  Parts visited;
  std::vector<BufferUse> uses;  // In the order in which its loop takes them.
  std::size_t index = 0;        // A kernel's call, or a fold's reduction.
  Reach extent{};               // How far outside a tile it runs.
};

struct Output {
  std::size_t field;
  std::size_t buffer;
  Parts written;
  bool is_in_place;  // Otherwise it goes to a spare, since other tiles still read the old values.
};

struct Reduction {
  std::size_t call;
  std::size_t operand;
};

/// How the tiles of a pass end.
struct Tiling {
  int halo_depth = 0;  // How far they go past the rank's own points.
  /// Whether each spans a periodic x axis. What a step needs past one end of a row is then copied
  /// from the other end, and no step runs outside.
  bool wraps_rows = false;
  bool is_one_tile = false;  // On every rank.
};

struct Batch {
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
  std::vector<Output> outputs;
  std::vector<Reduction> reductions;
  Tiling tiling;
};

/// Of the calls from `first` up to `past`. It stores only what is `live`, and leaves out the steps
/// that this makes needless.
Batch make_batch(const Sketch& sketch, const Geometry& geometry, std::size_t first,
                 std::size_t past, const Liveness& live, Tiling tiling);

}  // namespace heddle::grids
