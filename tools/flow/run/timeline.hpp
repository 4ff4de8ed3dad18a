#pragma once

#include "run/resumption.hpp"

namespace heddle::flow {

/// Writes the last job as a trace in which each rank is a worker. Each member of a gang has two
/// tasks: its computing, and all the rest of the time from its order to its report.
void write_trace(const fs::path& file, const Workflow& workflow, const Plan& plan,
                 const Journal& journal, int ranks);

}  // namespace heddle::flow
