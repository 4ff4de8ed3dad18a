#pragma once

#include "check/graph.hpp"
#include "language/findings.hpp"

namespace heddle::flow {

/// Checks each argument's type on the way. Throws Fault if the graph is past a limit, which it
/// finds out by a pass that builds nothing.
[[nodiscard]] Graph unroll(const Component& application, Findings& findings);

}  // namespace heddle::flow
