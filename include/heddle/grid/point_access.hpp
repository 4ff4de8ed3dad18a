// A kernel's parameters: what it may do with a field at one point, or in one column of a grid.
#pragma once

#include <concepts>
#include <heddle/detail/grid/kernel_info.hpp>
#include <heddle/grid/field.hpp>
#include <heddle/grid/stencil.hpp>
#include <type_traits>
#include <utility>

namespace heddle::grid {

/// In place of a field's type, for a kernel that is given a whole column at a time.
template <class Field>
struct column;

namespace detail {

/// The rows that a stencil covers, around one row. They are found once for all of its points.
template <class T, reach Around>
class stencil_rows {
 public:
  HEDDLE_INLINE stencil_rows(const auto& from, const frame& tile, int j, int k) {
    find(from, tile, j, k, std::make_integer_sequence<int, height * depth>{});
  }

  template <int Y, int Z>
  [[nodiscard]] HEDDLE_INLINE const T* row() const {
    return rows_[Y - first_row + (height * (Z - first_level))];
  }

 private:
  static constexpr int first_row = -Around.south;
  static constexpr int first_level = -Around.below;
  static constexpr int height = Around.south + 1 + Around.north;
  static constexpr int depth = Around.below + 1 + Around.above;

  template <int... Each>
  HEDDLE_INLINE void find(const auto& from, const frame& tile, std::ptrdiff_t j, int k,
                          std::integer_sequence<int, Each...> /*rows*/) {
    ((rows_[Each] =
          find<first_level + (Each / height)>(from, tile, j + first_row + (Each % height), k)),
     ...);
  }

  template <int Z>
  HEDDLE_INLINE static const T* find(const auto& from, const frame& tile, std::ptrdiff_t j, int k) {
    const bool exists = Z == 0 || (k + Z >= 0 && k + Z < tile.levels);
    return reinterpret_cast<const T*>(exists ? from.row(j) + ((k + Z) * from.level_pitch)
                                             : tile.zeros);
  }

  const T* rows_[height * depth];
};

template <auto... Stencil>
inline constexpr reach reach_of = (reach{} | ... | std::remove_cvref_t<decltype(Stencil)>::reach);

template <int X, int Y, int Z, class... Stencil>
HEDDLE_ANYWHERE constexpr void require_declared() {
  static_assert((X == 0 && Y == 0 && Z == 0) || (Stencil::has(X, Y, Z) || ...),
                "heddle: the kernel reads a neighbour that it has not declared. Add it to the "
                "parameter, as in reads<t_field, west>.");
}

template <class Field>
concept grid_field = on_grid<typename Field::where>;

template <class Field>
concept layered_field = grid_field<Field> && Field::where::kind.is_layered;

/// The value that a kernel will leave at its point.
template <class T>
class result {
 public:
  HEDDLE_INLINE explicit result(T& value) : value_(&value) {}

  HEDDLE_INLINE T& operator()() const { return *value_; }

 private:
  T* value_;
};

[[noreturn]] HEDDLE_API void reject_level(int k, int levels);

/// Only without optimisation, since the test would keep loops from being vectorised.
HEDDLE_INLINE void check_level([[maybe_unused]] int k, [[maybe_unused]] int levels) {
#if !defined(__OPTIMIZE__) && !defined(__CUDA_ARCH__)
  if (k < 0 || k >= levels) {
    reject_level(k, levels);
  }
#endif
}

/// The same for a column of a grid.
template <class T>
class column_result {
 public:
  HEDDLE_INLINE column_result(T* lowest, std::ptrdiff_t pitch, int levels)
      : lowest_(lowest), pitch_(pitch), levels_(levels) {}

  [[nodiscard]] HEDDLE_INLINE int levels() const { return levels_; }
  HEDDLE_INLINE T& operator()(int k) const {
    check_level(k, levels_);
    return lowest_[k * pitch_];
  }

 private:
  T* lowest_;
  std::ptrdiff_t pitch_;
  int levels_;
};

}  // namespace detail

/// Reads a field as it was before the kernel began: `p()` here, and `p(west)` beside.
template <class Field, auto... Stencil>
class reads {
  using T = typename Field::value_type;

 public:
  using rows = detail::stencil_rows<T, detail::reach_of<Stencil...>>;

  HEDDLE_INLINE reads(const rows& around, std::ptrdiff_t i) : around_(&around), i_(i) {}

  HEDDLE_INLINE T operator()() const { return around_->template row<0, 0>()[i_]; }

  template <int X, int Y, int Z>
  HEDDLE_INLINE T operator()(offset<X, Y, Z> /*neighbour*/) const {
    detail::require_declared<X, Y, Z, std::remove_cvref_t<decltype(Stencil)>...>();
    return around_->template row<Y, Z>()[i_ + X];
  }

 private:
  const rows* around_;
  std::ptrdiff_t i_;
};

/// Sets a field: `h() = ...`. It starts as zero.
template <class Field>
struct writes : detail::result<typename Field::value_type> {
  using detail::result<typename Field::value_type>::result;
};

/// The same, but it starts with the field's value.
template <class Field>
struct updates : detail::result<typename Field::value_type> {
  using detail::result<typename Field::value_type>::result;
};

/// `t(k)` in this column, and `t(west, k)` in another, for k from 0 to `t.levels() - 1`.
template <detail::grid_field Field, auto... Stencil>
class reads<column<Field>, Stencil...> {
  using T = typename Field::value_type;

 public:
  using rows = detail::stencil_rows<T, detail::reach_of<Stencil...>>;

  HEDDLE_INLINE reads(const rows& around, std::ptrdiff_t i, std::ptrdiff_t pitch, int levels)
      : around_(&around), i_(i), pitch_(pitch), levels_(levels) {}

  [[nodiscard]] HEDDLE_INLINE int levels() const { return levels_; }

  HEDDLE_INLINE T operator()(int k) const { return (*this)(offset<0, 0, 0>{}, k); }

  template <int X, int Y>
  HEDDLE_INLINE T operator()(offset<X, Y, 0> /*neighbour*/, int k) const {
    detail::require_declared<X, Y, 0, std::remove_cvref_t<decltype(Stencil)>...>();
    detail::check_level(k, levels_);
    return around_->template row<Y, 0>()[i_ + X + (k * pitch_)];
  }

 private:
  const rows* around_;
  std::ptrdiff_t i_;
  std::ptrdiff_t pitch_;
  int levels_;
};

template <detail::grid_field Field>
struct writes<column<Field>> : detail::column_result<typename Field::value_type> {
  using detail::column_result<typename Field::value_type>::column_result;
};

template <detail::grid_field Field>
struct updates<column<Field>> : detail::column_result<typename Field::value_type> {
  using detail::column_result<typename Field::value_type>::column_result;
};

/// Where a kernel is on its grid. It takes no argument.
class place {
 public:
  HEDDLE_INLINE place(const detail::frame& tile, int i, int j, int k, detail::point_kind kind)
      : tile_(&tile), i_(i), j_(j), k_(k), kind_(kind) {}

  [[nodiscard]] HEDDLE_INLINE int i() const { return tile_->x.index(i_); }
  [[nodiscard]] HEDDLE_INLINE int j() const { return tile_->y.index(j_); }
  [[nodiscard]] HEDDLE_INLINE int k() const { return k_; }
  [[nodiscard]] HEDDLE_INLINE int levels() const { return tile_->levels; }

  [[nodiscard]] HEDDLE_INLINE double x() const { return along(tile_->x, i(), kind_.is_on_x_face); }
  [[nodiscard]] HEDDLE_INLINE double y() const { return along(tile_->y, j(), kind_.is_on_y_face); }

 private:
  [[nodiscard]] HEDDLE_INLINE double along(const detail::axis_map& axis, int index,
                                           bool is_on_face) const {
    return axis.centre_of_0 + ((index + (is_on_face ? tile_->to_face : 0)) * axis.spacing);
  }

  const detail::frame* tile_;
  int i_;
  int j_;
  int k_;
  detail::point_kind kind_;
};

// Reductions. Each takes a `double`, and folds the kernel's values into what that has.

/// The values of the points are added exactly, and rounded once.
class sum {
 public:
  HEDDLE_INLINE explicit sum(double& here) : here_(&here) {}
  HEDDLE_INLINE void operator+=(double value) const { *here_ += value; }

 private:
  double* here_;
};

/// One NaN makes the result NaN, as for `maximum`.
class minimum {
 public:
  HEDDLE_INLINE explicit minimum(double& here) : here_(&here) {}
  HEDDLE_INLINE void include(double value) const {
    *here_ = value < *here_ || __builtin_isnan(value) != 0 ? value : *here_;
  }

 private:
  double* here_;
};

class maximum {
 public:
  HEDDLE_INLINE explicit maximum(double& here) : here_(&here) {}
  HEDDLE_INLINE void include(double value) const {
    *here_ = value > *here_ || __builtin_isnan(value) != 0 ? value : *here_;
  }

 private:
  double* here_;
};

}  // namespace heddle::grid
