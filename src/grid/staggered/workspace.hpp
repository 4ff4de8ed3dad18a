// What a thread needs to take a batch through one tile.
#pragma once

#include <vector>

#include "grid/staggered/batch.hpp"
#include "grid/staggered/chores.hpp"
#include "grid/staggered/storage.hpp"

namespace heddle::grids {

/// A step, within one rectangle of one tile. Its indices count from the tile's origin.
struct Job {
  grid::detail::row_loop loop;
  grid::detail::block points;
  Range in_rows;
  int lead;
  int below = 0;  // How far it reads from a level.
  int above = 0;
};

/// What a thread keeps from tile to tile. The jobs point into the rest.
struct Workspace {
  void reset(const Batch& batch, std::size_t scratch_bytes) {
    std::size_t uses = 0;
    for (const Step& step : batch.steps) {
      uses += step.uses.size();
    }
    jobs.clear();
    operands.clear();
    operands.reserve(uses);
    chores.clear();
    chores.reserve(batch.steps.size() + uses);  // One for a step, and a wrap for each use.
    if (scratch.size() * sizeof(Line) < scratch_bytes) {
      scratch = std::vector<Line>(scratch_bytes / sizeof(Line));
    }
  }

  struct alignas(line_bytes) Line {
    std::byte bytes[line_bytes];
  };

  std::vector<Job> jobs;
  std::vector<std::byte*> starts;  // Of each row of each buffer.
  std::vector<grid::detail::rows> operands;
  std::vector<Chore> chores;
  std::vector<Line> scratch;
  grid::detail::frame frame;
};

}  // namespace heddle::grids
