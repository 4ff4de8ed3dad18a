#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "check/graph.hpp"

namespace heddle::flow {

/// What `--in NAME=VALUE` has given. Each of these throws std::invalid_argument.
class Inputs {
 public:
  struct Input {
    std::string text;  // A scalar, or a file's whole path.
    Digest identity = 0;
  };

  Inputs(const Component& application, const std::vector<std::string>& given);

  [[nodiscard]] bool has(const Graph::Datum& datum) const;
  /// `shape` is the one in which an array is read. It may be null.
  [[nodiscard]] Input take(const Graph::Datum& datum, const Shape* shape);
  void warn_of_unused() const;

 private:
  std::map<std::string, std::string> values_;
  std::set<std::string> used_;
};

/// In the folder of results, or in one that stands for a collection.
[[nodiscard]] std::string file_name_for(const Graph::Datum& datum);

}  // namespace heddle::flow
