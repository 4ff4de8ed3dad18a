// What a procedure's integers may be, in terms of the kernel's point or its dof maps.
#pragma once

#include <map>

#include "fortran/modules.hpp"

namespace heddle::psy {

/// Some values: an origin plus an offset.
struct Index {
  enum class Origin { nothing_yet, zero, i, j, map };

  static Index unknown() { return {.origin = Origin::zero, .is_bounded = false}; }

  Origin origin = Origin::nothing_yet;
  std::size_t map = 0;  // The parameter whose dof map it comes from.
  long least = 0;
  long most = 0;
  bool is_bounded = true;

  friend bool operator==(const Index&, const Index&) = default;
};

/// It ignores the order of the statements: a variable may have any value that it is ever given.
class Indices {
 public:
  Indices(const Scope& procedure, std::map<Word, Index> arguments, Modules& modules);

  [[nodiscard]] Index of(const Expression& expression) const { return of(expression, scope_, 0); }

 private:
  [[nodiscard]] Index of(const Expression& expression, const Scope& scope, int depth) const;
  [[nodiscard]] Index of_name(Word name, const Scope& scope, int depth) const;
  [[nodiscard]] Index of_any(std::span<const Expression> all, const Scope& scope, int depth) const;
  [[nodiscard]] Index of_operation(const Expression& operation, const Scope& scope,
                                   int depth) const;

  void forget_loose_counters();
  void forget_passed(const Expression& call);
  bool include(Word name, Index more);
  bool include(const Statement& statement);

  const Scope& scope_;
  Modules& modules_;
  std::map<Word, Index> values_;
  std::map<Word, int> changes_;
};

/// The dummy that takes one of a call's arguments, or an empty word.
[[nodiscard]] Word dummy_for(const Scope& procedure, const Expression& call, std::size_t argument);

}  // namespace heddle::psy
