#pragma once

#include "check/workflow.hpp"

namespace heddle::flow {

/// Gives the plan its steps, in the order in which the engine should see them, and its priorities.
void add_steps(const Workflow& workflow, workflow::Plan& plan);

}  // namespace heddle::flow
