// Pieces of messages.
#pragma once

#include <heddle/array/indices.hpp>
#include <string>

namespace heddle::arrays {

inline std::string text_of(std::int64_t number) { return std::to_string(number); }

inline std::string text_of(interval range) {
  return "[" + text_of(range.begin) + ", " + text_of(range.end) + ")";
}

inline std::string joined(const auto& list, const char* separator) {
  std::string text;
  for (const auto& each : list) {
    text += (text.empty() ? "" : separator) + text_of(each);
  }
  return text;
}

inline std::string counted(std::integral auto count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

}  // namespace heddle::arrays
