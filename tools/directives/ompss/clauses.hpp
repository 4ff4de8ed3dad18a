// What the clauses of an OmpSs directive say.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "directive.hpp"

namespace heddle::directives::ompss {

/// Some text of a directive.
struct Written {
  [[noreturn]] void fail(std::string_view message) const { directive->fail(text, message); }
  [[nodiscard]] Place place() const { return directive->place_of(text); }

  const Directive* directive = nullptr;
  std::string_view text;
};

struct Access {
  enum class Role { dependence, weak, copy };

  [[nodiscard]] bool is_reduction() const { return !operation.empty(); }

  Written written;
  Phrase item;       // An lvalue, or a multiple.
  std::string mode;  // As the C API names it.
  Role role = Role::dependence;
  std::string operation{};  // Likewise, for a reduction.
  // In a `depend` clause, `[a:b]` has a length, and an iterator stops before its end.
  bool is_openmps = false;
  std::vector<Phrase> iterators{};
};

/// Which directive a clause is on.
enum Construct : unsigned {
  on_task = 1,
  on_taskloop = 2,
  on_for = 4,
  on_target = 8,
  on_taskwait = 16,
};

struct Clauses {
  /// Adds those of a directive. A task may have a `target` line before its own. Throws Fault.
  void read(const Directive& given, Construct construct);

  /// The clause's one argument, if it is there.
  [[nodiscard]] std::optional<Written> value(std::string_view clause) const;
  /// The arguments of all the clauses with that name.
  [[nodiscard]] std::vector<Written> list(std::string_view clause) const;
  [[nodiscard]] bool has(std::string_view clause) const { return name_of(clause).has_value(); }
  [[nodiscard]] std::optional<Written> name_of(std::string_view clause) const;
  [[nodiscard]] bool lists(std::string_view clause, std::string_view variable) const;

  /// As the C API names them.
  [[nodiscard]] std::vector<std::string> processors() const;
  [[nodiscard]] bool copies_dependences() const;
  /// Otherwise its dependences may be mere tokens, too small for copying.
  [[nodiscard]] bool asks_for_copies() const;

  struct Clause {
    Written name;
    std::vector<Written> arguments;
  };

  const Directive* directive = nullptr;  // The last one read.
  bool has_target_line = false;
  std::vector<Access> accesses;
  std::vector<Clause> others;
};

}  // namespace heddle::directives::ompss
