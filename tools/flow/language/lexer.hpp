// The words of YvetteML, and of the attributes that hold lists.
#pragma once

#include <cstdint>
#include <string_view>

#include "language/text.hpp"

namespace heddle::flow {

struct Token {
  enum class Kind : std::uint8_t { name, integer, real, string, mark, unreadable, end };

  Kind kind = Kind::end;
  std::string_view text;
  std::size_t position = 0;
};

/// Each of these may throw Fault.
class Lexer {
 public:
  /// The text must outlive it.
  explicit Lexer(const Text& text);

  [[nodiscard]] const Token& next() const noexcept { return next_; }
  [[nodiscard]] Spot spot() const { return text_.spot_at(next_.position); }
  [[nodiscard]] bool is_at(std::string_view word) const noexcept { return next_.text == word; }

  Token take();
  bool take(std::string_view word);
  void require(std::string_view word);
  [[nodiscard]] std::string take_name(std::string_view what);
  /// A component's may hold spaces, dots and hyphens.
  [[nodiscard]] std::string take_long_name();
  void require_end() const;

  [[noreturn]] void expected(std::string_view what) const;

 private:
  void scan(std::size_t from);

  const Text& text_;
  Token next_;
};

}  // namespace heddle::flow
