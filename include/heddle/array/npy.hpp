// NumPy's .npy files. Every node of the grid calls these, and if one fails they all throw
// `heddle::error`. The file must be on a file system that they share.
#pragma once

#include <complex>
#include <cstdint>
#include <filesystem>
#include <heddle/array/distributed_array.hpp>
#include <heddle/detail/config.hpp>
#include <type_traits>

namespace heddle {

namespace detail {

/// NumPy's letter for a kind of number.
template <class T>
constexpr char npy_kind() {
  if constexpr (std::is_same_v<T, bool>) {
    return 'b';
  } else if constexpr (std::is_integral_v<T>) {
    return std::is_signed_v<T> ? 'i' : 'u';
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return 'f';
  } else {
    static_assert(std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>,
                  "heddle: a .npy file holds bool, integers, float, double, or std::complex");
    return 'c';
  }
}

HEDDLE_API void read_npy(const std::filesystem::path& file, const untyped_array& into, char kind);
HEDDLE_API void write_npy(const std::filesystem::path& file, const untyped_array& from, char kind);

}  // namespace detail

/// The shape of the array in a file.
[[nodiscard]] HEDDLE_API std::vector<std::int64_t> npy_shape(const std::filesystem::path& file,
                                                             const node_grid& grid);

/// The file must have the array's type and shape. It changes no halo.
template <class T, std::size_t N, order Order>
void read_npy(const std::filesystem::path& file, distributed_array<T, N, Order>& into) {
  detail::read_npy(file, into.untyped(), detail::npy_kind<T>());
}

/// An old file is replaced only when the new one is complete.
template <class T, std::size_t N, order Order>
void write_npy(const std::filesystem::path& file, const distributed_array<T, N, Order>& from) {
  detail::write_npy(file, from.untyped(), detail::npy_kind<T>());
}

}  // namespace heddle
