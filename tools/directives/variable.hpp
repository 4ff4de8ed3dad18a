// What translation needs to know of a variable's type.
#pragma once

#include <clang-c/Index.h>

#include <optional>
#include <string>
#include <vector>

namespace heddle::directives {

class Variable {
 public:
  enum class Sort { scalar, pointer, array, object, dependent };

  explicit Variable(CXCursor declaration);

  /// Each call of its function has its own.
  [[nodiscard]] bool is_automatic() const;
  [[nodiscard]] bool is_parameter() const { return cursor.kind == CXCursor_ParmDecl; }
  [[nodiscard]] bool is_const() const;
  [[nodiscard]] bool is_integer() const;
  /// Somewhere in its type is an extent that is known only at run time.
  [[nodiscard]] bool has_variable_extent() const;

  /// How many subscripts reach an element without loading another pointer.
  [[nodiscard]] std::size_t flat_levels() const;
  /// Whether the subscript at that position, from 0, is known to be an array's.
  [[nodiscard]] bool is_array_at(std::size_t level) const;
  /// For a parameter written as an array, which is really a pointer.
  [[nodiscard]] std::optional<std::string> declared_extent() const;

  /// Its bytes may be copied, to any address aligned to 16.
  [[nodiscard]] bool is_plain_data() const;
  /// Whether the elements past all its flat levels mean the same in another process.
  [[nodiscard]] bool has_portable_elements() const;

  /// As it is declared, with macros expanded.
  [[nodiscard]] std::string declaration(bool with_default) const;

  CXCursor cursor;
  std::string name;
  CXType type;  // Canonical, and not a reference.
  bool is_reference = false;
  Sort sort = Sort::scalar;
};

}  // namespace heddle::directives
