#pragma once

#include "run/resumption.hpp"

namespace heddle::flow {

/// Writes all the run's jobs as one trace, each starting where the one before has ended. A member
/// of a gang has three tasks: getting its arguments, its call with all that the rank has recorded
/// inside it, and leaving its results.
void write_trace(const fs::path& file, const Workflow& workflow, const Plan& plan,
                 const Folder& folder);

}  // namespace heddle::flow
