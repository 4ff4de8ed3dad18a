// How a batch goes through a tile: a few rows at a time, each step as far ahead as its readers
// need.
#pragma once

#include <span>
#include <vector>

#include "grid/accumulator.hpp"
#include "grid/staggered/scratch_rows.hpp"
#include "grid/staggered/storage.hpp"
#include "grid/staggered/workspace.hpp"

namespace heddle::grids {

struct TileSize {
  int x;
  int y;
};

[[nodiscard]] Tiling tiling_of(const Geometry& geometry, TileSize size, int halo_depth) noexcept;

/// What changes from one run of a sweep to the next.
struct Bindings {
  const CallList& calls;
  std::span<const Plane* const> planes;  // By buffer; null for scratch.
  std::byte* zeros;
};

class Sweep {
 public:
  Sweep(Batch its_batch, TileSize size, const Geometry& geometry, const PlaneStore& store);

  /// Any thread may call it, for different tiles at once.
  void run(const Rectangle& tile, const Bindings& bound, std::span<Accumulator> reductions) const;

  Batch batch;
  std::vector<Rectangle> tiles;  // By the grid's indices.

 private:
  struct RowTable {
    std::size_t row_0;  // In places_, and in a workspace's starts.
    std::ptrdiff_t level_pitch;
  };

  struct Visit;

  void cut_tiles(TileSize size);
  void make_tables(const PlaneStore& store);
  [[nodiscard]] int scratch_to_the_west() const noexcept;
  [[nodiscard]] int scratch_line_bytes(Shape shape) const noexcept;
  [[nodiscard]] Progress progress(int height) const noexcept;

  void find_rows(const Visit& visit) const;
  [[nodiscard]] const grid::detail::rows* add_operands(const Step& step, Workspace& work) const;
  void add_jobs(const Step& step, const Visit& visit) const;
  void add_wraps(const Step& step, std::size_t first_job, Workspace& work) const;

  const Geometry* geometry_;
  Reach farthest_{};  // Of all that is read or written, from a tile.
  int widest_ = 0;
  int tallest_ = 0;
  int rows_at_a_time_ = 1;
  int levels_at_a_time_ = 0;           // Zero if a step does all of a row's at once.
  std::vector<RowTable> tables_;       // By buffer.
  std::vector<std::uint32_t> places_;  // Of rows in the scratch, in cache lines.
  std::size_t scratch_bytes_ = 0;
};

}  // namespace heddle::grids
