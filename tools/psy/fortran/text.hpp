// Words, and writing Fortran.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <initializer_list>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::psy {

inline constexpr std::size_t longest_name = 63;
inline constexpr std::size_t longest_line = 132;

using Words = std::vector<std::string>;

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
[[nodiscard]] bool is_name_letter(char letter);
[[nodiscard]] std::string_view trimmed(std::string_view text);
/// Removes the first line, and returns it without its end.
std::string_view take_line(std::string_view& text);
[[nodiscard]] std::string in_lower_case(std::string_view text);
[[nodiscard]] std::vector<std::string_view> split(std::string_view text,
                                                  std::string_view separators);

inline std::string listed(const auto& words) { return fmt::format("{}", fmt::join(words, ", ")); }

/// A statement's lines, of at most `width` columns. The first starts in column `first_column`.
[[nodiscard]] Words wrapped(std::string_view statement, std::size_t first_column,
                            std::string_view continuation, std::size_t width);

/// The names of one scope. They never hide an intrinsic.
class Names {
 public:
  explicit Names(const Names* outer = nullptr) : outer_(outer) {}

  void reserve(std::string_view name) { taken_.emplace(name); }
  /// The wish itself, or else with a number.
  [[nodiscard]] std::string fresh(std::string_view wish);

 private:
  [[nodiscard]] bool is_taken(std::string_view name) const;

  const Names* outer_;
  std::set<std::string, std::less<>> taken_;
};

/// Indented lines, which are wrapped only when they are rendered.
class Code {
 public:
  /// One that starts with "!" is a comment or a directive.
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> form, Arguments&&... arguments) {
    lines_.push_back({depth_, fmt::format(form, std::forward<Arguments>(arguments)...)});
  }

  /// Indents until the `close`, which writes `end`.
  template <class... Arguments>
  void open(std::string end, fmt::format_string<Arguments...> form, Arguments&&... arguments) {
    line(form, std::forward<Arguments>(arguments)...);
    ends_.push_back(std::move(end));
    ++depth_;
  }
  void close(std::size_t count = 1);

  void line_at(int extra_depth, std::string text);
  void continue_line(std::string_view text);
  void blank();
  void append(const Code& other);
  /// Lines that are laid out already.
  void append_verbatim(std::string_view text);

  [[nodiscard]] bool is_empty() const noexcept { return lines_.empty(); }
  [[nodiscard]] std::string render() const;

 private:
  struct Line {
    int depth;
    std::string text;
  };

  std::vector<Line> lines_;
  Words ends_;
  int depth_ = 0;
};

}  // namespace heddle::psy
