// A kernel with its types erased: all that the library knows of it, and what its loops are given.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <heddle/detail/grid/compilers.hpp>
#include <heddle/grid/kernel_options.hpp>
#include <span>

struct CUstream_st;

namespace heddle::grid {
namespace detail {

/// How far a stencil goes in each direction. None is negative.
struct reach {
  int west = 0;
  int east = 0;
  int south = 0;
  int north = 0;
  int below = 0;
  int above = 0;

  static constexpr reach to(int x, int y, int z) { return reach{} | reach{-x, x, -y, y, -z, z}; }

  /// The least that covers both.
  friend constexpr reach operator|(const reach& a, const reach& b) {
    constexpr auto most = [](int one, int other) { return one > other ? one : other; };
    return {most(a.west, b.west),   most(a.east, b.east),   most(a.south, b.south),
            most(a.north, b.north), most(a.below, b.below), most(a.above, b.above)};
  }

  /// One after the other.
  friend constexpr reach operator+(const reach& a, const reach& b) {
    return {a.west + b.west,   a.east + b.east,   a.south + b.south,
            a.north + b.north, a.below + b.below, a.above + b.above};
  }

  friend constexpr bool operator==(const reach&, const reach&) = default;
};

enum class use : std::uint8_t { read, write, update, increment, sum, minimum, maximum };

/// What one run of a kernel's function is for.
enum class item : std::uint8_t { point, column, dof, cell, edge };

/// A parameter that takes a field or a reduction's variable.
struct operand_info {
  use how = use::read;
  reach around{};          // For the `neighbours` of a cell, 1 on every side.
  bool is_shared = false;  // Whether two items may touch the same value of it.

  [[nodiscard]] constexpr bool is_field() const { return how < use::sum; }
};

/// Where an operand's values are. The one at (i, j, k) is `k * level_pitch` bytes and `i` elements
/// from `starts[j]`, which begins a cache line.
struct rows {
  std::byte* const* starts;
  std::ptrdiff_t level_pitch;

  [[nodiscard]] HEDDLE_INLINE std::byte* row(std::ptrdiff_t j) const { return starts[j]; }
};

/// The same on a device, where rows are evenly spaced.
struct even_rows {
  std::byte* base;
  std::ptrdiff_t row_pitch;
  std::ptrdiff_t level_pitch;

  [[nodiscard]] HEDDLE_INLINE std::byte* row(std::ptrdiff_t j) const {
    return base + (j * row_pitch);
  }
};

/// From a block's indices along one axis to the grid's.
struct axis_map {
  int shift = 0;   // On a periodic axis, it also has enough whole laps to make sums positive.
  int period = 0;  // Zero if the axis is closed, as is the next.
  double per_period = 0;
  double centre_of_0 = 0;
  double spacing = 1;

  [[nodiscard]] HEDDLE_INLINE int index(int local) const {
    const int unwrapped = local + shift;
    return unwrapped - (period * static_cast<int>((unwrapped + 0.5) * per_period));
  }
};

/// What the blocks of one tile share.
struct frame {
  axis_map x;
  axis_map y;
  double to_face = 0;          // From a cell's centre to the faces with its indices, in cells.
  std::byte* zeros = nullptr;  // A row, for the levels below the first and above the last.
  int levels = 1;
};

/// A range of points in some rows. An operand that is updated has two entries: from, and to.
template <class Rows>
struct block_of {
  const Rows* operands = nullptr;
  const std::byte* scalars = nullptr;
  const frame* tile = nullptr;
  int begin = 0;
  int end = 0;
  int first_level = 0;  // On the CPUs, for a loop that runs once on each.
  int past_level = 1;
};
using block = block_of<rows>;

/// An operand of a mesh kernel. A reduction has a value for each item, and no map.
struct mapped {
  std::byte* data;
  const std::int32_t* dofs;  // For each cell, where the dofs of its lowest layer are.
  const std::int8_t* signs;  // In the same order. Only vector spaces have them.
};

struct edge_ends {
  std::int32_t cells[2];
  std::int32_t sides[2];  // Which of each cell's sides the edge is.
};

struct mesh_frame {
  const double* corners;  // For each cell, the x, y and z of each of its four, at the bottom.
  const std::int32_t* neighbours;  // Four for each cell.
  const edge_ends* edges;
  double layer_depth;
  double per_radius;  // Zero on a plane.
  int layers;
};

struct mesh_block {
  const mapped* operands;
  const std::byte* scalars;
  const mesh_frame* mesh;
};

using row_loop = void (*)(const block& points, int first_row, int past_row);
using item_loop = void (*)(const mesh_block& on, const std::int32_t* items, int count);
using row_launch = void (*)(CUstream_st* stream, const block_of<even_rows>& points, int first_row,
                            int past_row);
using item_launch = void (*)(CUstream_st* stream, const mesh_block& on, const std::int32_t* items,
                             int count);

enum class instructions : std::uint8_t { baseline, avx2, avx512 };

// NOLINTNEXTLINE(*-member-init): it is only ever an aggregate with those fields given.
struct kernel_info {
  const char* (*signature)();  // The compiler's text, which has its name.
  std::span<const operand_info> operands;
  std::size_t scalar_bytes;
  item visits;
  bool has_levels;  // Whether it runs once on each.
  over region;
  unsigned staggers;  // A bit for each that it is right for.
  bool is_copy;

  /// By `instructions`. They need `lanes` points in a row, and run some twice unless both ends are
  /// multiples of that.
  std::array<row_loop, 3> wide_rows{};
  int lanes = 0;
  row_loop narrow_rows = nullptr;
  std::array<item_loop, 3> items{};
  row_launch rows_on_cuda = nullptr;
  item_launch items_on_cuda = nullptr;
};

/// A kernel with its arguments.
struct call {
  const kernel_info* kernel;
  void* const* operands;  // A `grids::Field`, or a reduction's `double`.
  const std::byte* scalars;
};

}  // namespace detail
}  // namespace heddle::grid
