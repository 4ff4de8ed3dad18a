// Queued calls without their data: all that a plan depends on.
#pragma once

#include <vector>

#include "grid/calls.hpp"
#include "grid/staggered/geometry.hpp"

namespace heddle::grids {

/// Fields of one shape are stored alike.
struct Shape {
  PointKind kind;
  std::size_t value_size;

  friend bool operator==(const Shape&, const Shape&) = default;
};

struct SketchedCall {
  const Kernel* kernel;
  std::vector<std::size_t> fields;  // By operand. A reduction's entry means nothing.
  PointKind kind;                   // What it runs over, with the next.
  Parts visited;
};

/// For each field, the parts that something may yet read before they are written.
using Liveness = std::vector<Parts>;

/// Fields are numbered as they first appear. So one plan serves a step whose fields take turns, or
/// are made anew each time.
struct Sketch {
  std::vector<SketchedCall> calls;
  std::vector<Shape> shapes;
  std::vector<Liveness> live;  // Before each call, and after the last.
};

}  // namespace heddle::grids
