// The header of a .npy file, in versions 1.0, 2.0 and 3.0.
#pragma once

#include <cstddef>
#include <cstdint>
#include <heddle/array/distributed_array.hpp>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::arrays {

struct NumberType {
  /// NumPy's name, such as "float64".
  [[nodiscard]] std::string name() const;
  friend bool operator==(const NumberType&, const NumberType&) = default;

  char kind;
  std::size_t size;
};

struct NpyHeader {
  std::string type_name;  // Also of types that no array here can have.
  bool is_swapped = false;
  order storage = order::row_major;
  std::vector<std::int64_t> shape;
};

// The messages of these two follow the file's name.

/// All the bytes before the data.
std::string read_npy_header(std::istream& file);
NpyHeader parse_npy_header(std::string_view bytes);

std::string make_npy_header(NumberType type, order storage, const std::vector<std::int64_t>& shape);

/// As Python prints it.
std::string tuple_of(const std::vector<std::int64_t>& shape);

}  // namespace heddle::arrays
