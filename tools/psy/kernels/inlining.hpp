// A kernel's statements, written again in another procedure.
#pragma once

#include <map>
#include <variant>

#include "fortran/modules.hpp"
#include "fortran/text.hpp"

namespace heddle::psy {

struct Kernel;

/// A procedure's names, and its `use` statements.
class Imports {
 public:
  explicit Imports(const Names& module_names) : names(&module_names) {}

  /// Its local name.
  const std::string& add(const Import& wanted);
  void write(Code& code) const;

  Names names;

 private:
  std::map<Import, std::string> local_names_;
};

struct InlineBody {
  struct Construct {
    Word name;
  };
  /// One appearance of a name: a dummy by its number, a variable to declare, or something else.
  struct Mention {
    std::variant<std::size_t, const Variable*, Import, Construct> meaning;
    Word name;
    Word element{};  // With its subscripts, if it is one element of a dummy.
  };

  /// Whether every mention of the dummy is of one element.
  [[nodiscard]] bool uses_only_elements(std::size_t dummy) const;

  std::vector<const Variable*> locals;  // With private constants. Each follows those that it needs.
  std::map<const char*, Mention> mentions;
};

struct Actual {
  std::string text;
  bool replaces_elements = false;  // Whether it is a scalar that stands for an array's element.
};

/// Sets the kernel's `inline_body`, or its `why_not_inlined`.
void prepare_inlining(Kernel& kernel, Modules& modules);

void write_inlined(Code& code, const Kernel& kernel, std::span<const Actual> actuals,
                   Imports& imports);
void write_call(Code& code, const Kernel& kernel, std::span<const Actual> actuals, Imports& imports,
                Word guard = {});

/// Whether an array's subscripts mean what they do in the caller's.
[[nodiscard]] bool has_callers_bounds(const Variable& dummy);

}  // namespace heddle::psy
