// One description of every built-in view, so that modes, lists and reductions treat them alike.
#pragma once

#include <cstddef>
#include <cstdint>
#include <heddle/detail/config.hpp>
#include <heddle/detail/inspection.hpp>
#include <heddle/detail/region.hpp>
#include <heddle/views.hpp>
#include <span>

namespace heddle::detail {

/// A view of one whole object.
template <class T>
struct object_view {
  using element_type = T;
  T* address;

  operator object_view<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {address};
  }
};

[[noreturn]] HEDDLE_API void reject_extent(const char* name, std::ptrdiff_t value);
[[noreturn]] HEDDLE_API void reject_stride(const char* name, std::ptrdiff_t stride,
                                           const char* spanned_name, std::ptrdiff_t spanned);

inline void check_extent(const char* name, std::ptrdiff_t value) {
  if (value < 0) [[unlikely]] {
    reject_extent(name, value);
  }
}

inline void check_stride(const char* name, std::ptrdiff_t stride, const char* spanned_name,
                         std::ptrdiff_t spanned) {
  if (stride < spanned) [[unlikely]] {
    reject_stride(name, stride, spanned_name, spanned);
  }
}

/// For each view type:
///   read_only        the same view of const elements
///   shape            how it is indexed
///   check(v)         throws if the shape is impossible
///   as_brick(v)      the same elements, fastest index first
///   packed(v, data)  a view of the same shape, with no gaps, at `data`
template <class View>
struct view_traits;

template <class T>
struct view_traits<object_view<T>> {
  using read_only = object_view<const T>;
  static constexpr layout shape = layout::object;
  static void check(object_view<T> /*view*/) {}
  static brick<T> as_brick(object_view<T> v) { return {v.address, 1, 1, 1, 0, 0}; }
};

template <class T, std::size_t Extent>
struct view_traits<std::span<T, Extent>> {
  using view = std::span<T, Extent>;
  using read_only = std::span<const T, Extent>;
  static constexpr layout shape = layout::span;
  static void check(view /*view*/) {}
  static brick<T> as_brick(view v) { return {v.data(), v.size(), 1, 1, 0, 0}; }
  static view packed(view v, T* data) { return view(data, v.size()); }
};

template <class T>
struct view_traits<tile<T>> {
  using read_only = tile<const T>;
  static constexpr layout shape = layout::tile;
  static void check(tile<T> v) {
    check_extent("a tile's rows", v.rows);
    check_extent("a tile's cols", v.cols);
    check_stride("a tile's ld", v.ld, "rows", v.rows);
  }
  static brick<T> as_brick(tile<T> v) { return {v.data, v.rows, v.cols, 1, v.ld, 0}; }
  static tile<T> packed(tile<T> v, T* data) { return {data, v.rows, v.cols, v.rows}; }
};

template <class T>
struct view_traits<row_tile<T>> {
  using read_only = row_tile<const T>;
  static constexpr layout shape = layout::row_tile;
  static void check(row_tile<T> v) {
    check_extent("a row_tile's rows", v.rows);
    check_extent("a row_tile's cols", v.cols);
    check_stride("a row_tile's ld", v.ld, "cols", v.cols);
  }
  static brick<T> as_brick(row_tile<T> v) { return {v.data, v.cols, v.rows, 1, v.ld, 0}; }
  static row_tile<T> packed(row_tile<T> v, T* data) { return {data, v.rows, v.cols, v.cols}; }
};

template <class T>
struct view_traits<brick<T>> {
  using read_only = brick<const T>;
  static constexpr layout shape = layout::brick;
  static void check(brick<T> v) {
    check_extent("a brick's nx", v.nx);
    check_extent("a brick's ny", v.ny);
    check_extent("a brick's nz", v.nz);
    check_stride("a brick's y_stride", v.y_stride, "nx", v.nx);
    check_stride("a brick's z_stride", v.z_stride, "(ny - 1) * y_stride + nx",
                 ((v.ny - 1) * v.y_stride) + v.nx);
  }
  static brick<T> as_brick(brick<T> v) { return v; }
  static brick<T> packed(brick<T> v, T* data) {
    return {data, v.nx, v.ny, v.nz, v.nx, v.nx * v.ny};
  }
};

template <class T>
concept builtin_view = requires { typename view_traits<T>::read_only; };

template <class T>
inline constexpr bool is_object_view = false;
template <class T>
inline constexpr bool is_object_view<object_view<T>> = true;

template <builtin_view View>
region region_of(const View& view) noexcept {
  const auto block = view_traits<View>::as_brick(view);
  constexpr std::size_t element = sizeof(typename View::element_type);
  return {.base = reinterpret_cast<std::uintptr_t>(block.data),
          .width = static_cast<std::size_t>(block.nx) * element,
          .lines = static_cast<std::size_t>(block.ny),
          .stride = static_cast<std::size_t>(block.y_stride) * element,
          .planes = static_cast<std::size_t>(block.nz),
          .plane_stride = static_cast<std::size_t>(block.z_stride) * element};
}

template <builtin_view View>
void inspect_view(inspector& out, const View& view, access_group group, motion moves) {
  // An object that is an array counts as a span of what it holds.
  using whole = std::remove_cv_t<typename View::element_type>;
  using element = std::conditional_t<is_object_view<View>, innermost_t<whole>, whole>;
  out.add({.use = {.bytes = region_of(view), .group = group, .moves = moves},
           .shape = std::is_same_v<element, whole> ? view_traits<View>::shape : layout::span,
           .holds = content_of<element>(),
           .element_bytes = sizeof(element)});
}

/// What a task receives for a view: the view itself, or a reference to the object.
template <builtin_view View>
decltype(auto) received(const View& view) noexcept {
  if constexpr (is_object_view<View>) {
    return *view.address;
  } else {
    return View(view);
  }
}

}  // namespace heddle::detail
