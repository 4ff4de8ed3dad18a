// An implementation's <templates> and <distribute>.
#pragma once

#include "language/component.hpp"
#include "language/lexer.hpp"

namespace heddle::flow {

// These throw Fault.

/// Positive numbers, with commas between them.
[[nodiscard]] std::vector<std::int64_t> take_extents(Lexer& words);
void read_distributions(const Element& body, const std::vector<Parameter>& parameters,
                        Implementation& into);

}  // namespace heddle::flow
