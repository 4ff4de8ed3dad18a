#include "ompss/uses.hpp"

#include <algorithm>

namespace heddle::directives::ompss {
namespace {

void note_use(const Node& name, Use& use) {
  const Node& user = name.user();
  use.is_assigned = use.is_assigned || name.is_assigned();
  use.has_address_taken = use.has_address_taken ||
                          clang_getCursorUnaryOperatorKind(user.cursor) == CXUnaryOperator_AddrOf;
  use.is_used_whole = use.is_used_whole || user.kind != CXCursor_UnexposedExpr;
}

}  // namespace

Uses Uses::in(const Node& statement, const Tree& tree) {
  Uses uses;
  statement.for_each([&](const Node& node) {
    const bool is_name = node.kind == CXCursor_DeclRefExpr || node.kind == CXCursor_MemberRefExpr;
    uses.has_this = uses.has_this || node.kind == CXCursor_CXXThisExpr ||
                    (node.kind == CXCursor_MemberRefExpr && node.children.empty());
    if (!is_name) {
      return;
    }
    const CXCursor named = node.referenced();
    const std::span<const Node* const> declarations = tree.declarations_of(named);
    const bool is_own = !declarations.empty() && statement.encloses(*declarations.front());
    if (named.kind == CXCursor_FunctionDecl || named.kind == CXCursor_CXXMethod) {
      uses.functions.push_back(named);
    } else if (named.kind == CXCursor_VarDecl || named.kind == CXCursor_ParmDecl ||
               (named.kind == CXCursor_UnexposedDecl && !declarations.empty())) {
      if (!is_own || !Variable(named).is_automatic()) {
        note_use(node, uses.add(named));
      }
    }
  });
  return uses;
}

Use& Uses::add(CXCursor declaration) {
  const auto found = std::ranges::find_if(
      variables, [&](const Use& use) { return SameEntity{}(use.variable.cursor, declaration); });
  return found != variables.end() ? *found : variables.emplace_back(Variable(declaration));
}

const Use* Uses::find(std::string_view name) const {
  const auto found =
      std::ranges::find(variables, name, [](const Use& use) { return use.variable.name; });
  return found != variables.end() ? &*found : nullptr;
}

/// The system's own, such as stderr, work in every process.
bool GlobalUses::is_state(const Variable& variable) const {
  return !variable.is_automatic() && !variable.is_const() &&
         !tree_.declarations_of(variable.cursor).empty();
}

const Uses& GlobalUses::uses_of(CXCursor function) {
  const auto [known, is_new] = known_.try_emplace(function);
  if (const Node* const body = is_new ? tree_.body_of(pattern_of(function)) : nullptr) {
    known->second = Uses::in(*body, tree_);
  }
  return known->second;
}

std::optional<std::string> GlobalUses::state_used_by(CXCursor function) {
  ByEntity<bool> seen{{function, true}};
  for (std::vector<CXCursor> left{function}; !left.empty();) {
    const Uses& uses = uses_of(left.back());
    left.pop_back();
    for (const Use& use : uses.variables) {
      if (is_state(use.variable)) {
        return use.variable.name;
      }
    }
    std::ranges::copy_if(uses.functions, std::back_inserter(left),
                         [&](CXCursor called) { return seen.emplace(called, true).second; });
  }
  return std::nullopt;
}

}  // namespace heddle::directives::ompss
