// Strided blocks of an array. Like `std::span`, they own nothing and are passed by value.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

namespace heddle {

/// A block of a column-major matrix, whose columns start `ld` elements apart.
template <class T>
struct tile {
  using element_type = T;

  T* data = nullptr;
  std::ptrdiff_t rows = 0;
  std::ptrdiff_t cols = 0;
  std::ptrdiff_t ld = 0;

  constexpr tile() = default;
  constexpr tile(T* first, std::integral auto row_count, std::integral auto col_count,
                 std::integral auto leading)
      : data(first),
        rows(static_cast<std::ptrdiff_t>(row_count)),
        cols(static_cast<std::ptrdiff_t>(col_count)),
        ld(static_cast<std::ptrdiff_t>(leading)) {}

  constexpr operator tile<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, rows, cols, ld};
  }

  constexpr T& operator()(std::integral auto i, std::integral auto j) const {
    return data[static_cast<std::ptrdiff_t>(i) + (static_cast<std::ptrdiff_t>(j) * ld)];
  }
};

/// A block of a row-major matrix, whose rows start `ld` elements apart.
template <class T>
struct row_tile {
  using element_type = T;

  T* data = nullptr;
  std::ptrdiff_t rows = 0;
  std::ptrdiff_t cols = 0;
  std::ptrdiff_t ld = 0;

  constexpr row_tile() = default;
  constexpr row_tile(T* first, std::integral auto row_count, std::integral auto col_count,
                     std::integral auto leading)
      : data(first),
        rows(static_cast<std::ptrdiff_t>(row_count)),
        cols(static_cast<std::ptrdiff_t>(col_count)),
        ld(static_cast<std::ptrdiff_t>(leading)) {}

  constexpr operator row_tile<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, rows, cols, ld};
  }

  constexpr T& operator()(std::integral auto i, std::integral auto j) const {
    return data[(static_cast<std::ptrdiff_t>(i) * ld) + static_cast<std::ptrdiff_t>(j)];
  }
};

/// A block of a 3-D array in which x varies fastest. Strides count elements.
template <class T>
struct brick {
  using element_type = T;

  T* data = nullptr;
  std::ptrdiff_t nx = 0;
  std::ptrdiff_t ny = 0;
  std::ptrdiff_t nz = 0;
  std::ptrdiff_t y_stride = 0;
  std::ptrdiff_t z_stride = 0;

  constexpr brick() = default;
  constexpr brick(T* first, std::integral auto x_count, std::integral auto y_count,
                  std::integral auto z_count, std::integral auto y_step, std::integral auto z_step)
      : data(first),
        nx(static_cast<std::ptrdiff_t>(x_count)),
        ny(static_cast<std::ptrdiff_t>(y_count)),
        nz(static_cast<std::ptrdiff_t>(z_count)),
        y_stride(static_cast<std::ptrdiff_t>(y_step)),
        z_stride(static_cast<std::ptrdiff_t>(z_step)) {}

  constexpr operator brick<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, nx, ny, nz, y_stride, z_stride};
  }

  constexpr T& operator()(std::integral auto x, std::integral auto y, std::integral auto z) const {
    const std::ptrdiff_t line = static_cast<std::ptrdiff_t>(y) * y_stride;
    const std::ptrdiff_t plane = static_cast<std::ptrdiff_t>(z) * z_stride;
    return data[static_cast<std::ptrdiff_t>(x) + line + plane];
  }
};

}  // namespace heddle
