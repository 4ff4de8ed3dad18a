// One of the user's files, and the changes that translation makes to it.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "code.hpp"
#include "directive.hpp"
#include "faults.hpp"
#include "tokens.hpp"

namespace heddle::directives {

/// What the parser's message about an active directive starts with.
inline constexpr std::string_view probe_mark = "heddle-directive:";

struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

[[nodiscard]] inline Span span_of(Tokens tokens) {
  return {tokens.front().begin, tokens.back().end};
}

/// Offsets are in text(), where each directive has become a *probe*: a pragma that makes the parser
/// report it, with its macros expanded. Every other byte keeps its line and its column.
class SourceFile {
 public:
  /// Takes a pragma's first two words.
  using Filter = std::function<bool(std::string_view sentinel, std::string_view name)>;

  SourceFile(std::string its_path, std::string_view contents, const Filter& is_directive);
  SourceFile(const SourceFile&) = delete;
  SourceFile& operator=(const SourceFile&) = delete;

  [[nodiscard]] const std::string& text() const { return text_; }
  /// The same, with blanks where it is not C or C++.
  [[nodiscard]] const std::string& text_to_parse() const { return text_to_parse_; }
  void hide_from_parser(Span span, char first = ' ');
  /// Forgets the tokens that the preprocessor has skipped.
  void drop(std::vector<Span> skipped);

  [[nodiscard]] Tokens tokens() const { return tokens_; }
  [[nodiscard]] Tokens tokens_in(Span span) const;
  [[nodiscard]] Tokens tokens_from(std::size_t offset) const {
    return tokens_in({offset, text_.size()});
  }
  /// The same, from the first that is not on a preprocessor's line.
  [[nodiscard]] Tokens code_from(std::size_t offset) const;

  /// It follows `#line`.
  [[nodiscard]] Place place_of(std::size_t offset) const;

  // Changes. Those at one offset nest in the order in which they are made.

  /// Within a line. Making the same change twice is harmless.
  void replace(Span span, std::string replacement);
  void insert(std::size_t offset, std::string addition) {
    replace({offset, offset}, std::move(addition));
  }
  /// On lines of their own, which all count as the line of `origin`.
  void replace(Span span, Code code, const Place& origin);
  void replace(const Directive& directive, Code code);
  /// After a statement that ends here, and before whatever earlier calls have put there.
  void close(std::size_t offset, Code code, const std::optional<Place>& origin = {});
  void begin_with(Code code);
  void keep_as_written(const Directive& directive);

  /// On one line, with the changes within lines that have been made so far.
  [[nodiscard]] std::string changed_text(Span span) const;

  [[nodiscard]] bool is_changed() const { return is_changed_; }
  /// Without `#line` it is easier to read.
  [[nodiscard]] std::string render(bool marks_lines) const;

  const std::string path;
  std::deque<Directive> directives;

 private:
  struct Change {
    std::size_t end = 0;
    std::string text{};
    Code code{};
    Place origin{};
  };
  /// An offset, and the order among the changes there. Those that close are negative.
  using Key = std::pair<std::size_t, long>;
  class Writer;

  void add_directive(Tokens line, std::string_view as_written);
  [[nodiscard]] std::vector<std::pair<std::size_t, const Change*>> changes_in(Span span) const;
  void add(Key key, Change change);
  void read_line_marks();

  std::string text_;
  std::string text_to_parse_;
  std::vector<Token> tokens_;
  std::vector<std::size_t> line_starts_;
  std::map<std::size_t, Place> line_marks_;  // By the number of the line after each.
  std::map<Key, Change> changes_;
  bool is_changed_ = false;
};

}  // namespace heddle::directives
