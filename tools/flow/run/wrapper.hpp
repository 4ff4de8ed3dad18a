#pragma once

#include <string>

#include "language/component.hpp"

namespace heddle::flow {

/// The chosen implementation as a whole source file, whose `#line` marks lead back to its own.
[[nodiscard]] std::string wrap(const Component& component);

}  // namespace heddle::flow
