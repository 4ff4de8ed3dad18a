#pragma once

#include <vector>

#include "check/workflow.hpp"
#include "run/inputs.hpp"

namespace heddle::flow {

using workflow::Plan;

/// The plan of a run from the start, and which task writes each of its values. A task has the
/// number of its call.
struct Lineage {
  struct Source {
    Index task = none;  // None for an input or a constant.
    Index datum = none;
    Kind kind = Kind::integer;
  };

  /// A task's routine is its component's place in `workflow.components()`.
  Lineage(const Workflow& workflow, Inputs& inputs);

  Plan plan;                    // Its values have no readers yet.
  std::vector<Source> sources;  // By value.
  std::vector<Index> results;   // The last value of each output, in the order for printing.
};

}  // namespace heddle::flow
