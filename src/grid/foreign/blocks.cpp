// A 2-D grid in blocks, one for each rank, as dl_esm_inf stores them.
#include <malloc.h>

#include <array>
#include <limits>
#include <ranges>

#include "capi/errors.hpp"
#include "grid/domain.hpp"
#include "grid/foreign/job.hpp"

namespace heddle::grids::foreign {

using arrays::Way;
using Extents = std::array<std::int64_t, 2>;

/// Along one axis, in the whole grid's indices.
struct Cuts {
  [[nodiscard]] interval internal(int block) const {
    return {std::int64_t{points} * block / blocks, std::int64_t{points} * (block + 1) / blocks};
  }

  /// The blocks at the ends of a closed axis also own the points beyond.
  [[nodiscard]] interval owned(int block) const {
    const interval inner = internal(block);
    return {inner.begin - (!is_periodic && block == 0 ? width : 0),
            inner.end + (!is_periodic && block + 1 == blocks ? width : 0)};
  }

  [[nodiscard]] interval stored_at(int block, interval indices) const {
    const std::int64_t first = internal(block).begin - width;
    return {indices.begin - first, indices.end - first};
  }

  /// A run of what one block needs from another, in the storage of each.
  struct Share {
    interval from;
    interval to;
  };

  [[nodiscard]] std::vector<Share> shares(int giver, int taker, int depth) const {
    std::vector<Share> found;
    const interval has = owned(giver);
    const interval needs{std::min(owned(taker).begin, internal(taker).begin - depth),
                         std::max(owned(taker).end, internal(taker).end + depth)};
    const std::int64_t laps = is_periodic ? (depth / points) + 1 : 0;
    for (std::int64_t shift = -laps * points; shift <= laps * points; shift += points) {
      const interval both{std::max(needs.begin, has.begin + shift),
                          std::min(needs.end, has.end + shift)};
      if (both.size() > 0) {
        found.push_back(
            {stored_at(giver, {both.begin - shift, both.end - shift}), stored_at(taker, both)});
      }
    }
    return found;
  }

  int points;
  int is_periodic;
  int blocks;  // Zero for any.
  int width;   // Of the halo.
};

namespace {

/// The least halo. A tie goes to whole rows.
void choose_blocks(Cuts& x, Cuts& y, int ranks) {
  double least = std::numeric_limits<double>::infinity();
  int chosen = 0;
  for (int across = 1; across <= std::min(ranks, x.points); ++across) {
    const int up = ranks / across;
    const bool fits = across * up == ranks && up <= y.points &&
                      (x.blocks == 0 || x.blocks == across) && (y.blocks == 0 || y.blocks == up);
    const double halo = (1.0 * x.points / across) + (1.0 * y.points / up);
    if (fits && halo < least) {
      least = halo;
      chosen = across;
    }
  }
  if (chosen == 0) {
    throw error("a grid of " + std::to_string(x.points) + " x " + std::to_string(y.points) +
                " points cannot be cut into " + (x.blocks + y.blocks > 0 ? "those " : "") +
                "blocks for " + std::to_string(ranks) + " ranks");
  }
  x.blocks = chosen;
  y.blocks = ranks / chosen;
}

/// Arrays that start at one offset in their pages fight for the same lines of the first cache,
/// which can make a loop three times slower. The heap puts arrays end to end, so a few more columns
/// or rows spread a dozen of them over the page.
Extents padded(Extents least) {
  const auto spreads = [](Extents each) {
    constexpr std::int64_t page = 4096;
    const std::int64_t chunk = ((each[0] * each[1] * 8) + 23) / 16 * 16;
    return std::ranges::all_of(std::views::iota(1, 13),
                               [&](int arrays) { return ((arrays * chunk) + 128) % page > 256; });
  };
  for (std::int64_t more = 0; more < std::min(least[0], least[1]) / 8; ++more) {
    for (std::int64_t rows = 0; rows <= more; ++rows) {
      if (const Extents tried{least[0] + more - rows, least[1] + rows}; spreads(tried)) {
        return tried;
      }
    }
  }
  return least;
}

}  // namespace

class Blocks {
 public:
  Blocks(Cuts x, Cuts y) : x_(x), y_(y), rank_(job().node()) {
    require_count("a grid's width", x.points, 1, 1 << 20);
    require_count("a grid's height", y.points, 1, 1 << 20);
    require_count("a halo's width", x.width, 1, 64);
    choose_blocks(x_, y_, job().size());
    const auto [columns, rows] = internal(rank_);
    const int more = (2 * x.width) + 1;
    stored_ = padded({columns.size() + more, rows.size() + more});
    mallopt(M_MMAP_MAX, 0);  // Or each large array would start a page.
  }

  [[nodiscard]] Extents stored() const noexcept { return stored_; }

  [[nodiscard]] std::array<interval, 2> internal(int rank) const {
    return {x_.internal(rank % x_.blocks), y_.internal(rank / x_.blocks)};
  }

  void exchange(double* data, int depth) {
    halos_.exchange(data, depth, [&] {
      arrays::RunLists runs(pitch());
      for (int other = 0; other < job().size(); ++other) {
        add_halos(runs, Way::out, other, depth);
        add_halos(runs, Way::in, other, depth);
      }
      return runs;
    });
  }

  /// The two arrays differ in their pitch, so these runs are single rows.
  void gather(const double* data, double* whole) const {
    arrays::RunLists runs;
    for (int rank = 0; rank < job().size(); ++rank) {
      const auto [columns, rows] = internal(rank);
      for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        const std::int64_t stored = ((row - rows.begin + y_.width) * pitch()) + x_.width;
        const std::int64_t placed = (row * x_.points) + columns.begin;
        runs.add(Way::out, 0, {stored, stored + (rank == rank_ ? columns.size() : 0)});
        runs.add(Way::in, rank, {placed, placed + (rank_ == 0 ? columns.size() : 0)});
      }
    }
    move_between(runs, data, whole);
  }

 private:
  [[nodiscard]] std::int64_t pitch() const noexcept { return stored_[0]; }

  void add_halos(arrays::RunLists& runs, Way way, int other, int depth) const {
    const int giver = way == Way::out ? rank_ : other;
    const int taker = way == Way::out ? other : rank_;
    const auto end = way == Way::out ? &Cuts::Share::from : &Cuts::Share::to;
    for (const auto& rows : y_.shares(giver / x_.blocks, taker / x_.blocks, depth)) {
      for (const auto& columns : x_.shares(giver % x_.blocks, taker % x_.blocks, depth)) {
        if (giver != taker || rows.from != rows.to || columns.from != columns.to) {
          runs.add(way, other, columns.*end, rows.*end);
        }
      }
    }
  }

  Cuts x_;
  Cuts y_;
  const int rank_;
  Extents stored_{};
  Halos halos_;
};

/// Each array is for x and y. `first` and `last` get this rank's points, counted from 1, and
/// `stored` the extents of its arrays. The blocks last as long as the process.
HEDDLE_FOR_FORTRAN int heddle_blocks_make(Blocks** made, const int* points, const int* is_periodic,
                                          const int* blocks, int width, int* first, int* last,
                                          int* stored) {
  return capi::guarded([&] {
    *made = new Blocks({points[0], is_periodic[0], blocks[0], width},
                       {points[1], is_periodic[1], blocks[1], width});
    for (const std::int64_t extent : (*made)->stored()) {
      *stored++ = static_cast<int>(extent);
    }
    for (const interval own : (*made)->internal(job().node())) {
      *first++ = static_cast<int>(own.begin) + 1;
      *last++ = static_cast<int>(own.end);
    }
  });
}

/// Collective, as is the next.
HEDDLE_FOR_FORTRAN int heddle_blocks_exchange(Blocks* blocks, double* data, int depth) {
  return capi::guarded([&] { blocks->exchange(data, depth); });
}

HEDDLE_FOR_FORTRAN int heddle_blocks_gather(const Blocks* blocks, const double* data,
                                            double* whole) {
  return capi::guarded([&] { blocks->gather(data, whole); });
}

}  // namespace heddle::grids::foreign
