#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

namespace heddle::directives {

/// Generated lines. They are indented by their braces when they are written out.
struct Code {
  template <class... Arguments>
  void add(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    lines.push_back(fmt::format(pattern, std::forward<Arguments>(arguments)...));
  }

  void add(const Code& more) { lines.insert(lines.end(), more.lines.begin(), more.lines.end()); }

  void open() { lines.emplace_back("{"); }
  void close(std::size_t blocks = 1) { lines.insert(lines.end(), blocks, "}"); }

  [[nodiscard]] bool empty() const { return lines.empty(); }

  std::vector<std::string> lines;
};

}  // namespace heddle::directives
