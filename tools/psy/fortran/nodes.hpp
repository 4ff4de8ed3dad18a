// For the files that turn Flang's nodes into syntax.hpp's types.
#pragma once

#include "fortran/syntax.hpp"

namespace heddle::psy {

/// The first of that kind among the node's children, or null.
[[nodiscard]] const Node* child_of(const Node& node, Word kind);
/// The outermost of that kind below the node.
[[nodiscard]] std::vector<const Node*> all_in(const Node& node, Word kind);
/// What a "Statement" holds, past the nodes that only classify it.
[[nodiscard]] const Node& inside(const Node& statement);

[[nodiscard]] Expression expression_of(const Node& node);
/// The outermost expressions, variables and names below the node.
[[nodiscard]] std::vector<Expression> expressions_in(const Node& node);

/// Adds what a statement of a specification part declares. False if it turns out to be executable.
bool declare(const Node& statement, Scope& scope);
/// Notes that a name means something else in part of the scope.
void shadow(Word name, Scope& scope);
void declare_type(const Node& definition, Scope& scope);

}  // namespace heddle::psy
