// Which variables some code uses, and how.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tree.hpp"
#include "variable.hpp"

namespace heddle::directives::ompss {

struct Use {
  Variable variable;
  bool is_assigned = false;
  bool has_address_taken = false;
  bool is_used_whole = false;  // An array that does not become a pointer, as under sizeof.
};

struct Uses {
  /// Of the variables that are declared outside the statement.
  static Uses in(const Node& statement, const Tree& tree);

  Use& add(CXCursor declaration);
  [[nodiscard]] const Use* find(std::string_view name) const;

  std::vector<Use> variables;
  std::vector<CXCursor> functions;
  bool has_this = false;
};

/// Another process has its own globals, which `main` has not set up.
class GlobalUses {
 public:
  explicit GlobalUses(const Tree& tree) : tree_(tree) {}

  [[nodiscard]] bool is_state(const Variable& variable) const;
  /// A global that the function uses, or one that it calls does, as far as this unit shows.
  [[nodiscard]] std::optional<std::string> state_used_by(CXCursor function);

 private:
  const Uses& uses_of(CXCursor function);

  const Tree& tree_;
  ByEntity<Uses> known_;
};

}  // namespace heddle::directives::ompss
