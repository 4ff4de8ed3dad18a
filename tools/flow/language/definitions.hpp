#pragma once

#include <map>
#include <string>
#include <vector>

#include "language/text.hpp"

namespace heddle::flow {

/// What `-D NAME=value` has given, and the application's defaults.
class Definitions {
 public:
  /// Throws std::invalid_argument unless it is NAME=value.
  void add(const std::string& definition);
  /// It holds unless `add` has given that name.
  void add_default(const std::string& name, const std::string& value);
  /// Replaces whole words, but for names that this text assigns with `:=`.
  [[nodiscard]] Text applied_to(const Text& text);
  /// Those that some text has assigned. They no longer apply: a component's `n` is its own.
  [[nodiscard]] std::map<std::string, std::string> take_assigned();
  [[nodiscard]] std::vector<std::string> unused_names() const;

 private:
  struct Definition {
    std::string value;
    bool is_used = false;
    bool is_assigned = false;
  };

  std::map<std::string, Definition, std::less<>> all_;
};

}  // namespace heddle::flow
