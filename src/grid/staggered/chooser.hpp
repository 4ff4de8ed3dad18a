// The automatic schedule: how many calls go in one pass, and the size of its tiles.
#pragma once

#include "grid/staggered/sketch.hpp"
#include "grid/staggered/sweep.hpp"

namespace heddle::grids {

/// The same on every rank, since they must all cut the calls alike.
struct Machine {
  int workers;
  double cache_bytes;  // How much a core can keep at nearly its second level's speed.
};

struct Choice {
  std::size_t calls;
  TileSize tile;
};

/// For the calls from `first`, of which it takes from `least` to `most`. Unless it must, it takes
/// none that would need a halo deeper than `deepest`.
struct Question {
  std::size_t first;
  std::size_t least;
  std::size_t most;
  int deepest;
};

Choice choose_pass(const Sketch& sketch, const Geometry& geometry, const Machine& machine,
                   const Question& question);

}  // namespace heddle::grids
