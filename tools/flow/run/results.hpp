#pragma once

#include "run/resumption.hpp"

namespace heddle::flow {

/// These take the plan of what is left. A file appears whole or not at all.

/// When nothing is: puts the arrays in the run's folder, and prints the scalars.
void publish(const Graph& graph, const Lineage& lineage, const Plan& plan, const Folder& folder);

/// After a failure: puts the finished arrays there, unless they would mix with an earlier run's.
void publish_finished(const Graph& graph, const Lineage& lineage, const Plan& plan,
                      const Folder& folder);

}  // namespace heddle::flow
