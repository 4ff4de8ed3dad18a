#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "counted_loop.hpp"
#include "ompss/uses.hpp"

namespace heddle::directives::ompss {

/// What a task runs: a statement, a chunk of a loop, or a call of a function.
struct Body {
  [[nodiscard]] bool has_device() const {
    return std::ranges::any_of(processors,
                               [](const std::string& kind) { return kind != "HEDDLE_CPU"; });
  }

  Position position;  // Where the names in its clauses are looked up.
  Uses uses;
  std::vector<std::string> processors;  // One for each implementation.
  std::string name{};
  const Node* statement = nullptr;  // Null for a function, whose text cannot be changed.
  const CountedLoop* loop = nullptr;
  std::vector<CountedLoop> collapsed{};  // Those inside it, which each chunk runs whole.
  bool has_directives = false;
  bool shares_by_default = false;
  std::vector<std::string> shared{};  // Variables that are so, though no clause says it.
  std::vector<std::string> privates{};
  std::vector<std::string> firstprivate{};
};

}  // namespace heddle::directives::ompss
