#pragma once

#include "run/resumption.hpp"

namespace heddle::flow {

/// Writes the last job as a trace in which each rank is a worker, and a gang is a parallel region.
/// The time from a task's order to its computing, and after that, is a task of its own.
void write_trace(const fs::path& file, const Workflow& workflow, const Plan& plan,
                 const Journal& journal, int ranks);

}  // namespace heddle::flow
