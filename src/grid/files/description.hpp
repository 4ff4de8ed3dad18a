// How a field appears in a file.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace heddle::grids {

struct Dimension {
  std::string name;
  std::size_t size;
  std::size_t external = 0;  // How many at each end are external points.
};

/// A variable along one dimension, which says where the values are.
struct Coordinate {
  std::string name;
  std::string dimension;
  std::map<std::string, std::string> attributes;
  std::function<std::vector<double>()> values;
};

struct Description {
  std::vector<Dimension> dimensions;  // The slowest first.
  std::vector<Coordinate> coordinates;
  /// In words, all that decides which value of a checkpoint goes where.
  std::string layout;
};

}  // namespace heddle::grids
