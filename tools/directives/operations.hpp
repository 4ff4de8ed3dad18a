#pragma once

#include <algorithm>
#include <cctype>
#include <map>
#include <string>
#include <string_view>

namespace heddle::directives {

inline std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char letter) {
    return static_cast<char>(std::tolower(letter));
  });
  return lower;
}

/// The C API's name for a reduction's operator. Empty if it has none.
inline std::string operation_for(std::string_view sign) {
  static const std::map<std::string, std::string> all{
      {"+", "HEDDLE_SUM"},    {"-", "HEDDLE_SUM"},     {"*", "HEDDLE_PRODUCT"},
      {"min", "HEDDLE_MIN"},  {"max", "HEDDLE_MAX"},   {"&&", "HEDDLE_AND"},
      {"||", "HEDDLE_OR"},    {"&", "HEDDLE_BIT_AND"}, {"|", "HEDDLE_BIT_OR"},
      {"^", "HEDDLE_BIT_XOR"}};
  const auto found = all.find(in_lower_case(sign));
  return found != all.end() ? found->second : "";
}

}  // namespace heddle::directives
