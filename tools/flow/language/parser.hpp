#pragma once

#include "language/lexer.hpp"
#include "language/syntax.hpp"

namespace heddle::flow {

/// These two throw Fault.
void parse_graph(const Text& text, Program& into);
/// A sum of constants, as in an attribute.
[[nodiscard]] std::int64_t take_number(Lexer& words);

}  // namespace heddle::flow
