#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tokens.hpp"

namespace heddle::directives::xmp {

/// If the expression is `index`, `index + e`, `index - e` or `e + index`: what is added to it.
[[nodiscard]] inline std::optional<std::string> offset_from(std::string_view index,
                                                            std::string_view expression) {
  const std::vector<Token> all = tokenise(expression);
  Tokens tokens = all;
  while (tokens.size() > 2 && tokens[0].text == "(" && find_partner(tokens) + 1 == tokens.size()) {
    tokens = tokens.subspan(1, tokens.size() - 2);
  }
  std::optional<std::string> offset;
  if (tokens.empty() || find_outside_brackets(tokens, {"?", ":", "<<", ">>", "&", "|", "^", "<",
                                                       ">", "=="}) < tokens.size()) {
    return offset;
  }
  if (tokens[0].text == index && tokens[0].is_word() &&
      (tokens.size() == 1 || is_one_of(tokens[1].text, {"+", "-"}))) {
    offset = tokens.size() == 1 ? "0" : "0L " + joined(tokens.subspan(1));
  } else if (tokens.size() > 2 && tokens.back().text == index &&
             tokens[tokens.size() - 2].text == "+") {
    offset = joined(tokens.first(tokens.size() - 2));
  }
  return offset && !mentions(*offset, index) ? offset : std::nullopt;
}

}  // namespace heddle::directives::xmp
