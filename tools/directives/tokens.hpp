// C's tokens, before any preprocessing.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::directives {

struct Token {
  enum class Kind { word, number, literal, mark };

  [[nodiscard]] bool is_word() const { return kind == Kind::word; }
  [[nodiscard]] bool opens() const { return text == "(" || text == "[" || text == "{"; }
  [[nodiscard]] bool closes() const { return text == ")" || text == "]" || text == "}"; }

  Kind kind = Kind::mark;
  std::string text;  // Without the backslashes that continue lines.
  std::size_t begin = 0;
  std::size_t end = 0;
  bool follows_space = false;
  bool starts_line = false;
  bool is_preprocessors = false;  // Its line starts with `#`.
};

using Tokens = std::span<const Token>;

/// It takes any bytes. Comments are left out.
[[nodiscard]] std::vector<Token> tokenise(std::string_view source);

/// On one line.
[[nodiscard]] std::string joined(Tokens tokens);

[[nodiscard]] bool is_one_of(std::string_view text, std::initializer_list<std::string_view> all);

/// The position of the first of these marks that no bracket encloses, or of the bracket that closes
/// around the start. If there is neither, the size.
[[nodiscard]] std::size_t find_outside_brackets(Tokens tokens,
                                                std::initializer_list<std::string_view> marks);
/// `tokens` starts with a bracket. The position of its partner, or the size.
[[nodiscard]] std::size_t find_partner(Tokens tokens);
/// At the commas that no bracket encloses.
[[nodiscard]] std::vector<Tokens> split_at_commas(Tokens tokens);

/// Whether the token is a name of its own, and not a member or a part of a qualified name.
[[nodiscard]] bool is_plain_name(Tokens tokens, std::size_t position);
[[nodiscard]] bool mentions(std::string_view expression, std::string_view name);

/// As a C string literal.
[[nodiscard]] std::string quoted_for_c(std::string_view text);
/// In brackets, unless it is one token.
[[nodiscard]] std::string enclosed(std::string_view expression);

}  // namespace heddle::directives
