// Neighbours of a point. A kernel lists those that it reads, and can read no others.
#pragma once

#include <heddle/detail/grid/kernel_info.hpp>

namespace heddle::grid {

/// So many points east, north and up.
template <int X, int Y, int Z>
struct offset {
  static constexpr detail::reach reach = detail::reach::to(X, Y, Z);

  HEDDLE_ANYWHERE static constexpr bool has(int x, int y, int z) {
    return x == X && y == Y && z == Z;
  }
};

template <int X, int Y, int Z = 0>
inline constexpr offset<X, Y, Z> at{};

inline constexpr offset<1, 0, 0> east{};
inline constexpr offset<-1, 0, 0> west{};
inline constexpr offset<0, 1, 0> north{};
inline constexpr offset<0, -1, 0> south{};
inline constexpr offset<1, 1, 0> north_east{};
inline constexpr offset<-1, 1, 0> north_west{};
inline constexpr offset<1, -1, 0> south_east{};
inline constexpr offset<-1, -1, 0> south_west{};
inline constexpr offset<0, 0, 1> above{};
inline constexpr offset<0, 0, -1> below{};

namespace detail {

template <int Depth, int Levels, bool HasCorners>
struct neighbourhood {
  static constexpr detail::reach reach{Depth, Depth, Depth, Depth, Levels, Levels};

  HEDDLE_ANYWHERE static constexpr bool has(int x, int y, int z) {
    const int axes = (x != 0 ? 1 : 0) + (y != 0 ? 1 : 0) + (z != 0 ? 1 : 0);
    const bool is_near =
        x * x <= Depth * Depth && y * y <= Depth * Depth && z * z <= Levels * Levels;
    return is_near && (HasCorners || axes <= 1);
  }
};

struct adjacent_cells {};

}  // namespace detail

/// The points along each axis: to `Depth` on a level, and to `Levels` above and below.
template <int Depth, int Levels = 0>
inline constexpr detail::neighbourhood<Depth, Levels, false> cross{};

/// The same, and all the points between the arms.
template <int Depth, int Levels = 0>
inline constexpr detail::neighbourhood<Depth, Levels, true> square{};

/// On a mesh: the four cells that share a side with this one.
inline constexpr detail::adjacent_cells neighbours{};

}  // namespace heddle::grid
