#pragma once

#include "run/run.hpp"

namespace heddle::flow {

/// With a routine for each of `workflow.components()`, which has no library yet. Throws
/// std::invalid_argument for a bad time limit.
[[nodiscard]] workflow::Setup setup_for(const Workflow& workflow, const RunOptions& options);

}  // namespace heddle::flow
