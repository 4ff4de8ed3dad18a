#pragma once

#include "language/lexer.hpp"
#include "language/syntax.hpp"

namespace heddle::flow {

// These throw Fault.

void parse_graph(const Text& text, Program& into);
/// Gives the first assignment to that name another value. False if there is none.
[[nodiscard]] bool override_assignment(Program& program, const std::string& name,
                                       const std::string& value);
/// A sum of constants, as in an attribute.
[[nodiscard]] std::int64_t take_number(Lexer& words);

}  // namespace heddle::flow
