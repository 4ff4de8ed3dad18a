#include "tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace heddle::directives {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Longest first.
constexpr std::array<std::string_view, 27> long_marks{
    "<<<", ">>>", "<<=", ">>=", "...", "->*", "->", "++", "--", "<<", ">>", "<=", ">=", "==",
    "!=",  "&&",  "||",  "+=",  "-=",  "*=",  "/=", "%=", "&=", "|=", "^=", "::", "##"};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }

bool is_word_letter(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) != 0 || letter == '_' || letter == '$' || byte >= 0x80;
}

/// The source with its continued lines joined, and where each byte came from.
struct Spliced {
  explicit Spliced(std::string_view source) {
    for (std::size_t at = source.starts_with(byte_order_mark) ? 3 : 0; at < source.size(); ++at) {
      const std::size_t after = source[at] == '\\' ? source.find_first_not_of(" \t", at + 1) : at;
      if (after != at && after < source.size() && is_line_end(source[after])) {
        at = after + (source.substr(after, 2) == "\r\n" ? 1 : 0);
      } else {
        text += source[at];
        origins.push_back(at);
      }
    }
  }

  std::string text;
  std::vector<std::size_t> origins;
};

std::size_t length_until(std::string_view rest, std::string_view end, std::size_t from) {
  const std::size_t found = rest.find(end, from);
  return found != std::string_view::npos ? found + end.size() : rest.size();
}

/// Of a comment or one blank. Zero if `rest` starts with neither.
std::size_t blank_length(std::string_view rest) {
  if (rest.starts_with("//")) {
    return std::min(rest.find_first_of("\r\n"), rest.size());
  }
  if (rest.starts_with("/*")) {
    return length_until(rest, "*/", 2);
  }
  return std::isspace(static_cast<unsigned char>(rest.front())) != 0 ? 1 : 0;
}

/// Zero if it does not end on its line, as with an apostrophe under `#if 0`.
std::size_t literal_length(std::string_view rest) {
  for (std::size_t at = 1; at < rest.size() && !is_line_end(rest[at]); ++at) {
    if (rest[at] == rest.front()) {
      return at + 1;
    }
    at += rest[at] == '\\' ? 1U : 0U;
  }
  return 0;
}

std::size_t number_length(std::string_view rest) {
  std::size_t at = 1;
  for (; at < rest.size(); ++at) {
    const bool is_sign = (rest[at] == '+' || rest[at] == '-') &&
                         std::string_view("eEpP").find(rest[at - 1]) != std::string_view::npos;
    const bool separates = rest[at] == '\'' && at + 1 < rest.size() && is_word_letter(rest[at + 1]);
    if (!is_word_letter(rest[at]) && rest[at] != '.' && !is_sign && !separates) {
      break;
    }
  }
  return at;
}

std::pair<Token::Kind, std::size_t> next_token(std::string_view rest) {
  using enum Token::Kind;
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    return {number, number_length(rest)};
  }
  if (is_word_letter(rest[0])) {
    const std::string_view name(rest.begin(), std::ranges::find_if_not(rest, is_word_letter));
    const std::string_view after = rest.substr(name.size(), 18);
    if (is_one_of(name, {"R", "LR", "uR", "UR", "u8R"}) && after.starts_with('"') &&
        after.find('(') != std::string_view::npos) {
      const std::string end = fmt::format("){}\"", after.substr(1, after.find('(') - 1));
      return {literal, length_until(rest, end, name.size())};
    }
    return {word, name.size()};
  }
  if (rest[0] == '"' || rest[0] == '\'') {
    return {literal_length(rest) > 0 ? literal : mark,
            std::max<std::size_t>(literal_length(rest), 1)};
  }
  const auto* found =
      std::ranges::find_if(long_marks, [&](std::string_view one) { return rest.starts_with(one); });
  return {mark, found != long_marks.end() ? found->size() : 1};
}

}  // namespace

std::vector<Token> tokenise(std::string_view source) {
  const Spliced spliced(source);
  std::vector<Token> tokens;
  Token next;
  next.starts_line = true;
  for (std::size_t at = 0; at < spliced.text.size();) {
    const std::string_view rest = std::string_view(spliced.text).substr(at);
    if (const std::size_t blank = blank_length(rest); blank > 0) {
      next.follows_space = true;
      next.starts_line = next.starts_line || is_line_end(rest.front());
      at += blank;
      continue;
    }
    const auto [kind, length] = next_token(rest);
    next.kind = kind;
    next.text = rest.substr(0, length);
    next.begin = spliced.origins[at];
    at += length;
    next.end = spliced.origins[at - 1] + 1;
    next.is_preprocessors = next.starts_line ? next.text == "#" : next.is_preprocessors;
    tokens.push_back(next);
    next.follows_space = next.starts_line = false;
  }
  return tokens;
}

std::string joined(Tokens tokens) {
  std::string text;
  for (const Token& token : tokens) {
    text += token.follows_space && !text.empty() ? " " : "";
    text += token.text;
  }
  return text;
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> all) {
  return std::ranges::find(all, text) != all.end();
}

std::size_t find_outside_brackets(Tokens tokens, std::initializer_list<std::string_view> marks) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (depth == 0 && (tokens[at].closes() || is_one_of(tokens[at].text, marks))) {
      return at;
    }
    depth += tokens[at].opens() ? 1U : 0U;
    depth -= tokens[at].closes() ? 1U : 0U;
  }
  return tokens.size();
}

std::size_t find_partner(Tokens tokens) { return 1 + find_outside_brackets(tokens.subspan(1), {}); }

std::vector<Tokens> split_at_commas(Tokens tokens) {
  std::vector<Tokens> parts;
  while (!tokens.empty()) {
    const std::size_t comma = find_outside_brackets(tokens, {","});
    parts.push_back(tokens.first(comma));
    tokens = tokens.subspan(std::min(comma + 1, tokens.size()));
  }
  return parts;
}

bool is_plain_name(Tokens tokens, std::size_t position) {
  const bool is_member = position > 0 && is_one_of(tokens[position - 1].text, {".", "->", "::"});
  const bool is_scope = position + 1 < tokens.size() && tokens[position + 1].text == "::";
  return tokens[position].is_word() && !is_member && !is_scope;
}

bool mentions(std::string_view expression, std::string_view name) {
  const std::vector<Token> tokens = tokenise(expression);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].text == name && is_plain_name(tokens, at)) {
      return true;
    }
  }
  return false;
}

std::string quoted_for_c(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (letter == '"' || letter == '\\' || (letter == '?' && literal.back() == '?')) {
      literal += {'\\', letter};
    } else if (letter == '\n') {
      literal += "\\n";
    } else {
      literal += byte < ' ' || byte > '~' ? fmt::format("\\{:03o}", byte) : std::string(1, letter);
    }
  }
  return literal + "\"";
}

std::string enclosed(std::string_view expression) {
  const bool is_one = !expression.empty() && std::ranges::all_of(expression, is_word_letter);
  return is_one ? std::string(expression) : fmt::format("({})", expression);
}

}  // namespace heddle::directives
