// A cursor is made for each parameter at the start of a row. At each point, `enter` gives the
// kernel its argument, and `leave` stores what the kernel left in it.
#pragma once

#include <heddle/detail/grid/parameters.hpp>

namespace heddle::grid::detail {

template <class Rows>
struct row_start {
  const Rows* operand = nullptr;
  const std::byte* scalar = nullptr;
  const frame* tile = nullptr;
  int j = 0;
  int k = 0;
  point_kind kind;

  template <class T>
  [[nodiscard]] HEDDLE_INLINE T* row(int entry) const {
    return reinterpret_cast<T*>(operand[entry].row(j) + (k * operand[entry].level_pitch));
  }

  template <class T>
  [[nodiscard]] HEDDLE_INLINE std::ptrdiff_t pitch(int entry) const {
    return operand[entry].level_pitch / static_cast<std::ptrdiff_t>(sizeof(T));
  }
};

struct stores_nothing {
  HEDDLE_INLINE void leave(std::ptrdiff_t /*i*/) const {}
};

template <class T>
HEDDLE_INLINE T scalar_at(const std::byte* first) {
  struct {
    std::byte bytes[sizeof(T)];
  } copy{};
  __builtin_memcpy(&copy, first, sizeof(T));
  return __builtin_bit_cast(T, copy);
}

template <class P>
struct cursor : stores_nothing {
  HEDDLE_INLINE explicit cursor(const auto& start) : value(scalar_at<P>(start.scalar)) {}
  [[nodiscard]] HEDDLE_INLINE const P& enter(std::ptrdiff_t /*i*/) const { return value; }

  P value;
};

template <>
struct cursor<place> : stores_nothing {
  HEDDLE_INLINE explicit cursor(const auto& start)
      : tile(*start.tile), j(start.j), k(start.k), kind(start.kind) {}
  [[nodiscard]] HEDDLE_INLINE place enter(std::ptrdiff_t i) const {
    return {tile, static_cast<int>(i), j, k, kind};
  }

  frame tile;  // A copy, which no store to a field can seem to change.
  int j;
  int k;
  point_kind kind;
};

template <class Field, auto... Stencil>
struct cursor<reads<Field, Stencil...>> : stores_nothing {
  HEDDLE_INLINE explicit cursor(const auto& start)
      : around(*start.operand, *start.tile, start.j, start.k) {}
  [[nodiscard]] HEDDLE_INLINE reads<Field, Stencil...> enter(std::ptrdiff_t i) const {
    return {around, i};
  }

  typename reads<Field, Stencil...>::rows around;
};

/// The store is unconditional, so a kernel with branches needs no masked one.
template <class T>
struct result_cursor {
  HEDDLE_INLINE explicit result_cursor(T* row) : to(row) {}
  HEDDLE_INLINE T& starting_from(T initial) { return value = initial; }
  HEDDLE_INLINE void leave(std::ptrdiff_t i) const { to[i] = value; }

  T* to;
  T value{};
};

template <class Field>
struct cursor<writes<Field>> : result_cursor<typename Field::value_type> {
  using T = typename Field::value_type;

  HEDDLE_INLINE explicit cursor(const auto& start) : result_cursor<T>(start.template row<T>(0)) {}
  HEDDLE_INLINE writes<Field> enter(std::ptrdiff_t /*i*/) {
    return writes<Field>(this->starting_from(0));
  }
};

template <class Field>
struct cursor<updates<Field>> : result_cursor<typename Field::value_type> {
  using T = typename Field::value_type;

  HEDDLE_INLINE explicit cursor(const auto& start)
      : result_cursor<T>(start.template row<T>(1)), from(start.template row<T>(0)) {}
  HEDDLE_INLINE updates<Field> enter(std::ptrdiff_t i) {
    return updates<Field>(this->starting_from(from[i]));
  }

  const T* from;
};

template <class P>
concept reduction = parameter<P>::info.is == role::reduction;

template <reduction P>
inline constexpr double identity_of = std::same_as<P, sum>       ? 0
                                      : std::same_as<P, minimum> ? __builtin_inf()
                                                                 : -__builtin_inf();

/// Each point's value goes to a row, which the library then folds.
template <reduction P>
struct cursor<P> : result_cursor<double> {
  HEDDLE_INLINE explicit cursor(const auto& start) : result_cursor(start.template row<double>(0)) {}
  HEDDLE_INLINE P enter(std::ptrdiff_t /*i*/) { return P(starting_from(identity_of<P>)); }
};

template <class Field, auto... Stencil>
struct cursor<reads<column<Field>, Stencil...>> : stores_nothing {
  using access = reads<column<Field>, Stencil...>;

  HEDDLE_INLINE explicit cursor(const auto& start)
      : around(*start.operand, *start.tile, start.j, 0),
        pitch(start.template pitch<typename Field::value_type>(0)),
        levels(start.tile->levels) {}
  [[nodiscard]] HEDDLE_INLINE access enter(std::ptrdiff_t i) const {
    return {around, i, pitch, levels};
  }

  typename access::rows around;
  std::ptrdiff_t pitch;
  int levels;
};

template <class Access, class T, bool IsUpdate>
struct column_cursor : stores_nothing {
  HEDDLE_INLINE explicit column_cursor(const auto& start)
      : from(start.template row<T>(0)),
        to(start.template row<T>(IsUpdate ? 1 : 0)),
        from_pitch(start.template pitch<T>(0)),
        to_pitch(start.template pitch<T>(IsUpdate ? 1 : 0)),
        levels(start.tile->levels) {}

  [[nodiscard]] HEDDLE_INLINE Access enter(std::ptrdiff_t i) const {
    for (int k = 0; k < levels; ++k) {
      to[i + (k * to_pitch)] = IsUpdate ? from[i + (k * from_pitch)] : 0;
    }
    return {to + i, to_pitch, levels};
  }

  const T* from;
  T* to;
  std::ptrdiff_t from_pitch;
  std::ptrdiff_t to_pitch;
  int levels;
};

template <class Field>
struct cursor<writes<column<Field>>>
    : column_cursor<writes<column<Field>>, typename Field::value_type, false> {
  using cursor::column_cursor::column_cursor;
};

template <class Field>
struct cursor<updates<column<Field>>>
    : column_cursor<updates<column<Field>>, typename Field::value_type, true> {
  using cursor::column_cursor::column_cursor;
};

}  // namespace heddle::grid::detail
