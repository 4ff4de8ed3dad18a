#pragma once

#include <string>

#include "check/workflow.hpp"

namespace heddle::flow {

/// In Graphviz's language. With more tasks than `most_boxes`, each box is a statement, or if there
/// are still too many, a component.
[[nodiscard]] std::string draw(const Workflow& workflow, std::size_t most_boxes);

}  // namespace heddle::flow
