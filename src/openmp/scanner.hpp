#pragma once

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string_view>
#include <utility>

namespace heddle::openmp {

/// Reads the value of an environment variable. As OpenMP asks, case and blanks do not matter.
class Scanner {
 public:
  struct Malformed {};

  explicit Scanner(std::string_view text) noexcept : rest_(text) {}

  [[nodiscard]] bool at_end() noexcept {
    skip_blanks();
    return rest_.empty();
  }

  /// Moves past `word`, which is in lower case, if it is next.
  bool accept(std::string_view word) noexcept {
    skip_blanks();
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    const bool is_next = std::ranges::equal(rest_.substr(0, word.size()), word, {}, lower);
    rest_.remove_prefix(is_next ? word.size() : 0);
    return is_next;
  }

  // These throw Malformed.

  static void require(bool condition) {
    if (!condition) {
      throw Malformed{};
    }
  }

  void expect(std::string_view word) { require(accept(word)); }

  template <class Number = int>
  Number number(Number least, Number most = std::numeric_limits<Number>::max()) {
    accept("+");
    Number value{};
    const auto [end, fault] = std::from_chars(rest_.begin(), rest_.end(), value);
    require(fault == std::errc{} && value >= least && value <= most);
    rest_ = {end, rest_.end()};
    return value;
  }

  /// The value of the first word that matches.
  template <class Value>
  Value choice(std::initializer_list<std::pair<std::string_view, Value>> words) {
    for (const auto& [word, value] : words) {
      if (accept(word)) {
        return value;
      }
    }
    throw Malformed{};
  }

  /// All that is left, blanks included.
  std::string_view take_rest() noexcept { return std::exchange(rest_, {}); }

 private:
  void skip_blanks() noexcept {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  std::string_view rest_;
};

}  // namespace heddle::openmp
