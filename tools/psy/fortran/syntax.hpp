// As much of a Fortran file as the generator needs. Every view is into the cooked source.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "fortran/parse_tree.hpp"

namespace heddle::psy {

using Word = std::string_view;

struct Expression {
  enum class Kind {
    name,
    literal,      // Its operand, if any, is the name of its kind.
    application,  // A call or subscripts. The first operand is what they are applied to.
    component,
    range,  // With both its ends, or else an operation.
    list,
    operation,
  };

  [[nodiscard]] bool is_name() const noexcept { return kind == Kind::name; }
  /// Of an application to a bare name. Otherwise it is empty.
  [[nodiscard]] Word applied_name() const noexcept;
  [[nodiscard]] std::span<const Expression> arguments() const noexcept {
    return std::span(operands).subspan(1);
  }
  /// The name that a variable such as `a(i)%b` starts with. Otherwise it is empty.
  [[nodiscard]] Word root() const noexcept;
  /// Visits it and all that is in it, from left to right.
  void for_each(const auto& visit) const {
    visit(*this);
    for (const Expression& operand : operands) {
      operand.for_each(visit);
    }
  }

  Kind kind = Kind::name;
  Word text{};
  Word word{};     // A name, a component's name, or Flang's kind for a literal or an operation.
  Word keyword{};  // Of an argument.
  std::vector<Expression> operands{};
};

/// Constructs are flattened, and a one-line `if` or `where` is two statements.
struct Statement {
  Word kind;  // Flang's, such as "AssignmentStmt".
  Word text;
  /// An assignment's two sides; a loop's variable and its bounds; a call; a condition.
  std::vector<Expression> parts;
  Word construct_name;
  int depth = 0;  // Of the constructs that it is in.
  bool is_counted_loop = false;
  bool has_label = false;
  bool continues_line = false;
};

struct Variable {
  [[nodiscard]] bool is(Word attribute) const { return attributes.contains(attribute); }

  Word name;
  Word type;       // As written, such as "real(8)".
  Word type_name;  // Of a derived type.
  Word shape;      // With its parentheses.
  /// Flang's kinds for its attributes, and for the statements that give it others.
  std::set<Word> attributes;
  bool is_input = false;   // Whether it has `intent(in)`,
  bool is_output = false;  // or another.
  std::optional<Expression> initial;
  std::vector<Expression> specifiers;  // Those in its type and its shape.
};

struct DerivedType {
  Word name;
  std::map<Word, Variable> components;
  std::vector<std::pair<Word, Word>> bindings;  // Each name, and its procedure.
};

struct UseStatement {
  Word module;
  bool is_limited = false;     // Whether it has `only`.
  std::map<Word, Word> names;  // From the local ones to the module's.
};

class File;

/// A program unit or a procedure. What its blocks declare counts as its own.
struct Scope {
  [[nodiscard]] bool is_public(Word entity) const;
  [[nodiscard]] bool has_dummy(Word entity) const;

  const File* file = nullptr;
  const Scope* host = nullptr;
  bool is_module = false;
  Word name;
  Word header;  // Its first statement. A program may have none.
  std::vector<Word> dummies;
  Word result;

  std::vector<UseStatement> uses;
  std::map<Word, Variable> variables;
  std::map<Word, DerivedType> types;
  std::set<Word> interfaces;  // Generic names, and external procedures.
  std::map<Word, bool> publicity;
  bool is_private = false;
  bool saves_all = false;

  std::vector<Statement> statements;
  std::list<Scope> procedures;
  const Node* node = nullptr;
};

class File {
 public:
  File(std::string its_path, const std::vector<std::string>& include_directories,
       const std::vector<std::string>& definitions);

  /// "file:line", for the start of a view.
  [[nodiscard]] std::string place_of(Word text) const;

  const std::string path;
  const ParseTree tree;
  std::list<Scope> units;
};

/// From an opening parenthesis to its partner.
[[nodiscard]] Word balanced(const char* opening);

[[nodiscard]] std::string without_blanks(Word text);

}  // namespace heddle::psy
