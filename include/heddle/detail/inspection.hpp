// What a task tells the checker: its data element by element, which ordering it does not need.
#pragma once

#include <array>
#include <bit>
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

/// What an array holds, through any number of dimensions. Of another type, itself.
template <class T>
struct innermost : std::type_identity<T> {};
template <class T, std::size_t N>
struct innermost<T[N]> : innermost<std::remove_cv_t<T>> {};
template <class T, std::size_t N>
  requires(N > 0)
struct innermost<std::array<T, N>> : innermost<std::remove_cv_t<T>> {};

template <class T>
using innermost_t = typename innermost<std::remove_cv_t<T>>::type;

/// Padding has no value after a cast, so then this is not a constant expression.
template <class T>
constexpr bool survives_as_bytes() {
  using bytes = std::array<unsigned char, sizeof(T)>;
  return std::bit_cast<bytes>(std::bit_cast<T>(bytes{})) == bytes{};
}

template <class T>
concept seems_unpadded = requires { requires std::bool_constant<survives_as_bytes<T>()>::value; };

struct surely_padded {
  char narrow;
  double wide;
};

/// Large types would compile slowly. nvcc overlooks all padding, and GCC that of a long double.
template <class T>
concept is_unpadded_struct =
    std::is_class_v<T> && std::is_copy_constructible_v<T> && sizeof(T) <= 512 &&
    alignof(T) <= alignof(double) && !seems_unpadded<surely_padded> && seems_unpadded<T>;

template <class T>
concept has_no_padding = std::has_unique_object_representations_v<T> || std::is_same_v<T, float> ||
                         std::is_same_v<T, double> || is_unpadded_struct<T>;

template <class T>
constexpr content content_of() {
  if constexpr (std::is_trivially_copyable_v<innermost_t<T>>) {
    return has_no_padding<innermost_t<T>> ? content::dense : content::padded;
  } else {
    return content::opaque;
  }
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

  bool is_detached = false;  // The task ends after its body does.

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
