// The words and lists that XcalableMP's directives are made of, in either spelling.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "directive.hpp"

namespace heddle::directives::xmp {

/// `first`, or `first:second:step` with any of those left out.
struct Subscript {
  [[nodiscard]] bool is_range() const { return colons > 0; }
  [[nodiscard]] bool is_star() const { return text == "*"; }

  std::string_view text;
  std::array<std::string_view, 3> values{};
  std::size_t colons = 0;
};

/// `word`, `word(a, b)`, `word[a][b]`, such a list alone, or a mark.
struct Item {
  static Item of(const Phrase& phrase);

  /// Round brackets list a template's or a node array's dimensions the other way.
  [[nodiscard]] std::vector<Subscript> in_c_order() const;

  std::string_view text;
  std::string_view word{};
  std::string_view inside{};  // Of round brackets.
  bool is_round = false;
  std::vector<Subscript> subscripts{};
};

/// Reads a directive from left to right. It throws Fault.
class Items {
 public:
  explicit Items(const Directive& its_directive);

  [[nodiscard]] bool is_at_end() const { return next_ == all_.size(); }
  /// The next, if it is that word, with or without a list, or that mark.
  std::optional<Item> take(std::string_view word);
  /// The next, if it is a list with no word.
  std::optional<Item> take_list();
  /// `what` describes it for the message.
  Item take_named(std::string_view what);
  /// A keyword, and the reference after it.
  std::optional<Item> take_after(std::string_view keyword);
  Item require_after(std::string_view keyword);
  /// `a, b`, or `:: a, b`.
  std::vector<Item> take_names();
  void require_end() const;

  [[noreturn]] void fail_here(std::string_view message) const;

  const Directive& directive;

 private:
  std::vector<Item> all_;
  std::size_t next_ = 0;
};

/// `a[lo::step]` has no C++ in it.
[[nodiscard]] std::string with_colons_apart(std::string text);

}  // namespace heddle::directives::xmp
