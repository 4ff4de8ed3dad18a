// What a task tells the checker: its data element by element, which ordering it does not need.
#pragma once

#include <cstddef>
#include <cstdint>
#include <heddle/detail/region.hpp>
#include <type_traits>

namespace heddle::detail {

/// How the task indexes the data.
enum class layout : std::uint8_t { bytes, object, span, tile, row_tile, brick };

/// What may be assumed about an element's bytes.
enum class content : std::uint8_t {
  opaque,  // Assigning to it may read it.
  padded,  // Assigning to it may leave some bytes alone.
  dense,
};

template <class T>
constexpr content content_of() {
  using scalar = std::remove_cv_t<std::remove_all_extents_t<T>>;
  if (std::has_unique_object_representations_v<scalar> || std::is_same_v<scalar, float> ||
      std::is_same_v<scalar, double>) {
    return content::dense;
  }
  return std::is_trivially_copyable_v<scalar> ? content::padded : content::opaque;
}

struct declared_data {
  access use;  // Its region is not normalised, and may be empty.
  layout shape = layout::bytes;
  content holds = content::opaque;
  std::size_t element_bytes = 1;
};

class inspector {
 public:
  virtual void add(const declared_data& data) = 0;

  // About the data that comes next.
  std::size_t argument = 0;  // From 1, after the callable.
  bool is_list = false;
  bool only_orders = false;

  void next_argument() noexcept {
    ++argument;
    is_list = false;
    only_orders = false;
  }

 protected:
  ~inspector() = default;
};

}  // namespace heddle::detail
