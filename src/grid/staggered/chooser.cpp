// A longer pass reads and writes the fields less often. But its tiles overlap more, and it keeps
// more rows. The choice is the pass with the least estimated time for each unit of its work. Times
// are in cycles, and need only be right to a factor of two or so.
#include "grid/staggered/chooser.hpp"

#include <cmath>
#include <limits>

namespace heddle::grids {
namespace {

// For 8 bytes.
constexpr double to_compute = 0.17;  // Of each value that a kernel loads or stores.
constexpr double from_own_cache = 0.15;
constexpr double from_shared_cache = 0.7;
constexpr double from_memory = 1.6;
constexpr double to_exchange = 2;

constexpr double to_start_stream = 200;  // In values: prefetching takes a while to catch up.
constexpr double to_start_row = 50;
constexpr double to_start_pass = 500;
constexpr double to_share_pass = 10'000;
constexpr double to_wrap_halo = 600;
constexpr double to_send_halo = 5'000;

constexpr double shared_cache_bytes = 12 << 20;
constexpr int most_rows = 512;  // It bounds the tables of rows.
constexpr int tiles_for_each_worker = 4;

/// What the calls so far add up to. Amounts of data are in units of 8 bytes at each column.
class Tally {
 public:
  Tally(const Sketch& sketch, const Geometry& geometry)
      : sketch_(sketch), geometry_(geometry), fields_(sketch.shapes.size()) {}

  void add(const SketchedCall& call) {
    Reach extent{};
    for (std::size_t at = 0; at < call.fields.size(); ++at) {
      const Operand& operand = call.kernel->operands[at];
      if (operand.how == Use::read || operand.how == Use::update) {
        extent = extent | read(call.fields[at], flat(operand.around));
      }
      add_work(call, operand);
    }
    for (std::size_t at = 0; at < call.fields.size(); ++at) {
      const Operand& operand = call.kernel->operands[at];
      if (operand.is_field() && operand.how != Use::read) {
        write(call.fields[at], extent, call.visited);
      }
    }
    overlap = overlap | extent;
  }

  [[nodiscard]] double stored(const Liveness& live) const {
    double total = 0;
    for (const std::size_t field : written_) {
      total += (live[field] & core) != 0 ? size_of(field) : 0;
    }
    return total;
  }

  double work = 0;
  double lines = 0;  // That kernels start, for each row of a tile.
  double loaded = 0;
  double inputs = 0;   // How many fields that is.
  double kept = 0;     // In scratch rows.
  double touched = 0;  // Of all the fields.
  Reach overlap{};

 private:
  struct FieldState {
    Reach extent{};  // How far from a point the inputs are that its value comes from.
    int rows = 0;
    bool is_touched = false;
    bool is_written = false;
  };

  [[nodiscard]] double size_of(std::size_t field) const {
    const Shape shape = sketch_.shapes[field];
    return geometry_.levels(shape.kind) * static_cast<double>(shape.value_size) / 8;
  }

  void add_work(const SketchedCall& call, const Operand& operand) {
    if (!call.kernel->is_copy && (call.visited & core) != 0) {
      const Reach& to = operand.around;
      const int values = (operand.how == Use::read ? 1 : 2) + to.west + to.east + to.south +
                         to.north + to.below + to.above;
      const double levels = geometry_.levels(call.kind);
      work += to_compute * values * levels * 8 / call.kernel->lanes;
      lines += levels / static_cast<double>(call.fields.size());
    }
  }

  Reach read(std::size_t field, const Reach& around) {
    FieldState& state = fields_[field];
    if (!std::exchange(state.is_touched, true)) {
      loaded += size_of(field);
      touched += size_of(field);
      inputs += 1;
    }
    // Later steps run some rows behind, and read an input's rows again.
    const int behind = state.is_written ? 0 : overlap.north;
    const int rows = std::max(state.rows, around.south + around.north + behind);
    kept += (rows - std::exchange(state.rows, rows)) * size_of(field);
    return state.extent + around;
  }

  void write(std::size_t field, const Reach& extent, Parts visited) {
    FieldState& state = fields_[field];
    if (!std::exchange(state.is_touched, true)) {
      touched += size_of(field);
    }
    if (!std::exchange(state.is_written, true)) {
      written_.push_back(field);
      kept += size_of(field);
    }
    const bool replaces_all = visited == geometry_.all_points();
    state.extent = replaces_all ? extent : extent | state.extent;
    state.rows = 0;
  }

  const Sketch& sketch_;
  const Geometry& geometry_;
  std::vector<FieldState> fields_;
  std::vector<std::size_t> written_;
};

class Estimator {
 public:
  Estimator(const Geometry& geometry, const Machine& machine, const Tally& tally, double stored)
      : geometry_(geometry),
        machine_(machine),
        tally_(tally),
        stored_(stored),
        nx_(geometry.x.longest_part()),
        ny_(geometry.y.longest_part()) {}

  /// As few rows of tiles as give each worker an equal share, and leave a row that needs no halo.
  [[nodiscard]] TileSize tile_for(int width) const {
    const int columns = (nx_ + width - line_values) / width;
    const int across = std::max(columns, 1);
    int down = (ny_ + most_rows - 1) / most_rows;
    const int halo_rows = tally_.overlap.south + tally_.overlap.north;
    if (geometry_.y.nodes > 1 && halo_rows > 0 && ny_ >= 32 * (halo_rows + 1)) {
      down = std::max(down, 3);
    }
    if (is_shared()) {
      const int wanted = machine_.workers * tiles_for_each_worker;
      down = std::max(down, std::min((wanted + across - 1) / across, ny_ / (16 * (halo_rows + 1))));
      while (down * across % machine_.workers != 0 && down * across < wanted && down < ny_) {
        ++down;
      }
    }
    return {width, (ny_ + down - 1) / down};
  }

  [[nodiscard]] double time_with(TileSize tile) const {
    const Reach& out = tally_.overlap;
    const double width = std::min(tile.x, nx_);
    const int sideways = tiling_of(geometry_, tile, 0).wraps_rows ? 0 : out.west + out.east;
    const double in_x = 1 + (((sideways / 2.0) + (sideways > 0 ? 6 : 0)) / width);
    const double in_y = 1 + ((out.south + out.north) / 2.0 / tile.y);
    const double scratch_bytes = tally_.kept * 8 * (width + sideways);
    const double kept = 2 * tally_.kept *
                        ((spilled(scratch_bytes, machine_.cache_bytes) * from_shared_cache) +
                         (spilled(scratch_bytes, 2 * shared_cache_bytes) * from_memory));
    const double computing = tally_.work + kept + (tally_.lines * to_start_row / width);
    const double restart = width < nx_ ? to_start_stream : 0;
    const double moving = cost_in((tally_.touched + stored_) * 8 * points()) *
                          (tally_.loaded + (2 * stored_)) * (1 + (restart / width));
    const double workers = is_shared() ? machine_.workers : 1;
    return (points() * ((computing * in_x * in_y) + moving) / workers) + serial_time();
  }

 private:
  [[nodiscard]] double points() const { return 1.0 * nx_ * ny_; }

  [[nodiscard]] bool is_shared() const {
    return machine_.workers > 1 && points() * tally_.work > 4 * to_share_pass;
  }

  /// The part of the scratch rows that leaves a cache. It is shared with the fields' rows, and
  /// often with another thread.
  [[nodiscard]] static double spilled(double bytes, double cache_bytes) {
    return std::clamp((bytes / cache_bytes) - 0.2, 0.0, 1.0);
  }

  [[nodiscard]] double cost_in(double bytes) const {
    if (bytes <= machine_.cache_bytes) {
      return from_own_cache;
    }
    return bytes <= shared_cache_bytes ? from_shared_cache : from_memory;
  }

  [[nodiscard]] double serial_time() const {
    const Reach halo = geometry_.in_halos(tally_.overlap);
    const double halo_points =
        (1.0 * (halo.west + halo.east) * ny_) + (1.0 * (halo.south + halo.north) * nx_);
    const double to_start = geometry_.x.nodes * geometry_.y.nodes > 1 ? to_send_halo : to_wrap_halo;
    const double exchanges =
        halo_points > 0 ? (tally_.inputs * to_start) + (tally_.loaded * halo_points * to_exchange)
                        : 0;
    return to_start_pass + (is_shared() ? to_share_pass : 0) + exchanges;
  }

  const Geometry& geometry_;
  const Machine& machine_;
  const Tally& tally_;
  double stored_;
  int nx_;
  int ny_;
};

}  // namespace

Choice choose_pass(const Sketch& sketch, const Geometry& geometry, const Machine& machine,
                   const Question& question) {
  Tally tally(sketch, geometry);
  Choice best{};
  double best_rate = std::numeric_limits<double>::infinity();
  for (std::size_t calls = 1; calls <= question.most; ++calls) {
    tally.add(sketch.calls[question.first + calls - 1]);
    if (calls > question.least && depth_of(tally.overlap) > question.deepest) {
      break;
    }
    const Estimator estimator(geometry, machine, tally,
                              tally.stored(sketch.live[question.first + calls]));
    for (int width = 32; width <= 2048 && calls >= question.least; width *= 2) {
      const TileSize tile = estimator.tile_for(width);
      const double rate =
          estimator.time_with(tile) / (tally.work + (1e-3 * static_cast<double>(calls)));
      if (rate <= best_rate) {
        best_rate = rate;
        best = {calls, tile};
      }
    }
  }
  return best;
}

}  // namespace heddle::grids
