#include "grid/staggered/sweep.hpp"

namespace heddle::grids {
namespace {

using grid::detail::block;
using grid::detail::row_loop;
using grid::detail::rows;

/// Fewer would not repay a call, and more would leave the first cache.
constexpr int points_at_a_time = 384;
/// The same for the second cache. Shorter runs of levels would defeat the hardware's prefetching.
constexpr int points_in_a_climb = 2048;

/// Only a kernel's step has a kernel.
row_loop loop_of(Step::Kind kind, const Kernel* kernel, int width) {
  static const std::size_t instructions = best_instructions();
  if (kernel != nullptr) {
    return width >= kernel->lanes ? kernel->wide_rows[instructions] : kernel->narrow_rows;
  }
  if (kind == Step::Kind::copy) {
    return copy_rows;
  }
  return kind == Step::Kind::clear ? clear_rows : fold_rows;
}

int pieces_in(Range whole, int size, int unit) {
  const int units = (whole.size() + (unit / 2)) / unit;
  return std::clamp((whole.size() + size - unit) / std::max(size, 1), 1, std::max(units, 1));
}

/// About equal, and on multiples of `unit` from the first.
std::vector<Range> cut(Range whole, int size, int unit, int past_ends) {
  const int units = (whole.size() + (unit / 2)) / unit;
  const int count = pieces_in(whole, size, unit);
  std::vector<Range> pieces;
  for (int at = 0; at < count; ++at) {
    const auto start_of = [&](std::int64_t piece) {
      return whole.begin + (static_cast<int>(units * piece / count) * unit);
    };
    pieces.push_back({start_of(at), start_of(at + 1)});
  }
  pieces.front().begin -= past_ends;
  pieces.back().end = whole.end + past_ends;
  return pieces;
}

void run_in_rows(const Job& job, const block& points, Range rows) {
  const Range now = job.in_rows & rows.shifted(job.lead);
  if (now.begin < now.end) {
    job.loop(points, now.begin, now.end);
  }
}

bool has_levels(const Job& job) { return job.points.past_level > 1; }

/// Jobs that all have levels go up them together, so that they hand each other lines that are
/// still in the cache. Each lags enough to find done what it reads, and to spare what the one
/// before it has yet to read.
void climb(std::span<const Job> jobs, Range rows, int stride) {
  const Range levels{0, jobs.front().points.past_level};
  for (int position = 0, lag = 0; position - lag < levels.end; position += stride) {
    lag = 0;
    int read_below = 0;
    for (const Job& job : jobs) {
      lag += std::max(job.above, std::exchange(read_below, job.below));
      const Range now = levels & Range{position, position + stride}.shifted(-lag);
      block points = job.points;
      points.first_level = now.begin;
      points.past_level = now.end;
      run_in_rows(job, points, rows);
    }
  }
}

void run_by_levels(std::span<const Job> jobs, Range rows, int stride) {
  for (auto job = jobs.begin(); job != jobs.end();) {
    if (has_levels(*job)) {
      const auto first = std::exchange(job, std::find_if_not(job, jobs.end(), has_levels));
      climb({first, job}, rows, stride);
    } else {
      run_in_rows(*job, job->points, rows);
      ++job;
    }
  }
}

}  // namespace

Tiling tiling_of(const Geometry& geometry, TileSize size, int halo_depth) noexcept {
  const GridAxis& x = geometry.x;
  const bool spans_x = pieces_in({0, x.longest_part()}, size.x, line_values) == 1;
  return {.halo_depth = halo_depth,
          .wraps_rows = spans_x && x.is_periodic && x.nodes == 1 && halo_depth == 0,
          .is_one_tile = spans_x && size.y >= geometry.y.longest_part()};
}

Sweep::Sweep(Batch its_batch, TileSize size, const Geometry& geometry, const PlaneStore& store)
    : batch(std::move(its_batch)), geometry_(&geometry) {
  int levels = 1;
  for (const Step& step : batch.steps) {
    levels = std::max(levels, geometry.levels(step.points));
    for (const BufferUse& use : step.uses) {
      farthest_ = farthest_ | (step.extent + use.around);
    }
  }
  if (!geometry.owned().is_empty() && !batch.steps.empty()) {
    cut_tiles(size);
    rows_at_a_time_ = std::max((points_at_a_time + (widest_ / 2)) / widest_ / levels, 1);
    const int levels_in_cache = std::max(points_in_a_climb / widest_, 1);
    levels_at_a_time_ = levels_in_cache < levels ? levels_in_cache : 0;
    make_tables(store);
  }
}

void Sweep::cut_tiles(TileSize size) {
  const int depth = batch.tiling.halo_depth;
  const Reach past_ends = geometry_->in_halos({depth, depth, depth, depth});
  for (const Range y : cut(geometry_->y.owned, size.y, 1, past_ends.north)) {
    for (const Range x : cut(geometry_->x.owned, size.x, line_values, past_ends.east)) {
      tiles.push_back({x, y});
      widest_ = std::max(widest_, x.size());
      tallest_ = std::max(tallest_, y.size());
    }
  }
}

int Sweep::scratch_to_the_west() const noexcept {
  return rounded_up(farthest_.west + batch.tiling.halo_depth, line_values);
}

/// An odd number of cache lines, as for a plane.
int Sweep::scratch_line_bytes(Shape shape) const noexcept {
  const int values = scratch_to_the_west() + widest_ + farthest_.east;
  return rounded_up(values * static_cast<int>(shape.value_size), line_bytes) | line_bytes;
}

void Sweep::make_tables(const PlaneStore& store) {
  const int rows = farthest_.south + tallest_ + rows_at_a_time_ + farthest_.north;
  std::vector<ScratchBuffer> scratch(batch.buffers.size());
  std::size_t entries = 0;
  for (const Buffer& buffer : batch.buffers) {
    std::ptrdiff_t level_pitch = store.pitches(buffer.shape).level;
    if (buffer.home == Buffer::Home::scratch) {
      const int bytes = scratch_line_bytes(buffer.shape);
      scratch[tables_.size()].row_lines =
          static_cast<std::uint32_t>(bytes / line_bytes * geometry_->levels(buffer.shape.kind));
      level_pitch = buffer.shape.kind.is_layered ? bytes : 0;
    }
    tables_.push_back({entries + static_cast<std::size_t>(farthest_.south), level_pitch});
    const bool is_unused = buffer.home == Buffer::Home::input && buffer.read == 0;
    entries += is_unused ? 0 : static_cast<std::size_t>(rows);
  }
  places_.resize(entries + static_cast<std::size_t>(rows));
  for (std::size_t at = 0; at < scratch.size(); ++at) {
    scratch[at].row_0 = &places_[tables_[at].row_0];
  }
  scratch_bytes_ = place_rows(batch, progress(tallest_), scratch) * line_bytes;
}

Progress Sweep::progress(int height) const noexcept {
  return {-farthest_.south - farthest_.north, rows_at_a_time_, height};
}

/// A tile's indices count from its first row, and from its first column that the rank owns.
struct Sweep::Visit {
  const Rectangle& tile;
  int x0;
  const Bindings& bound;
  std::span<Accumulator> reductions;
  Workspace& work;
};

/// With whole addresses, a kernel finds each of its rows with one load.
void Sweep::find_rows(const Visit& visit) const {
  const Rectangle owned = geometry_->owned();
  visit.work.starts.resize(std::max(visit.work.starts.size(), places_.size()));
  const Range all = Range{0, visit.tile.y.size()}.grown(farthest_.south, farthest_.north);
  for (std::size_t buffer = 0; buffer < batch.buffers.size(); ++buffer) {
    std::byte** const starts = &visit.work.starts[tables_[buffer].row_0];
    if (const Plane* const plane = visit.bound.planes[buffer]) {
      std::byte* const base =
          plane->address(visit.x0 - owned.x.begin, visit.tile.y.begin - owned.y.begin);
      const std::ptrdiff_t pitch = plane->pitches.row;
      for (int j = all.begin; j < all.end; ++j) {
        starts[j] = base + (j * pitch);
      }
    } else if (batch.buffers[buffer].home == Buffer::Home::scratch && scratch_bytes_ > 0) {
      const auto size = static_cast<std::ptrdiff_t>(batch.buffers[buffer].shape.value_size);
      std::byte* const base = visit.work.scratch.front().bytes + (scratch_to_the_west() * size);
      const std::uint32_t* const places = &places_[tables_[buffer].row_0];
      for (int j = all.begin; j < all.end; ++j) {
        starts[j] = base + (std::size_t{places[j]} * line_bytes);
      }
    }
  }
}

/// Returns the first of them.
const rows* Sweep::add_operands(const Step& step, Workspace& work) const {
  for (const BufferUse& use : step.uses) {
    const RowTable& table = tables_[use.buffer];
    work.operands.push_back({&work.starts[table.row_0], table.level_pitch});
  }
  return &work.operands[work.operands.size() - step.uses.size()];
}

void Sweep::add_jobs(const Step& step, const Visit& visit) const {
  Workspace& work = visit.work;
  block points{add_operands(step, work), nullptr, &work.frame, 0, 0};
  const Kernel* kernel = nullptr;
  Reach around{};
  Rectangle covered = visit.tile.grown(step.extent);
  if (step.kind == Step::Kind::kernel) {
    const Call call = visit.bound.calls[step.index];
    kernel = call.kernel;
    points.scalars = call.scalars;
    points.past_level = kernel->has_levels ? geometry_->shape.levels : 1;
    for (const Operand& operand : kernel->operands) {
      around = around | operand.around;
    }
  } else {
    const Shape shape = batch.buffers[step.uses.front().buffer].shape;
    const bool folds = step.kind == Step::Kind::fold;
    covered = folds ? covered & geometry_->owned() : covered;
    work.chores.push_back({static_cast<std::ptrdiff_t>(shape.value_size),
                           folds ? &visit.reductions[step.index] : nullptr,
                           {}});
    points.scalars = reinterpret_cast<const std::byte*>(&work.chores.back());
    points.past_level = geometry_->levels(shape.kind);
  }
  const std::size_t first_job = work.jobs.size();
  for (const Rectangle& part : geometry_->rectangles(step.visited, step.points)) {
    if (const Rectangle area = part & covered; !area.is_empty()) {
      points.begin = area.x.begin - visit.x0;
      points.end = area.x.end - visit.x0;
      work.jobs.push_back({loop_of(step.kind, kernel, area.x.size()), points,
                           area.y.shifted(-visit.tile.y.begin), step.extent.north, around.below,
                           around.above});
    }
  }
  if (batch.tiling.wraps_rows) {
    add_wraps(step, first_job, work);
  }
}

/// For each result that is read past the ends of its rows, after the step's own jobs.
void Sweep::add_wraps(const Step& step, std::size_t first_job, Workspace& work) const {
  const std::size_t past_job = work.jobs.size();
  for (std::size_t at = 0; at < step.uses.size(); ++at) {
    const Buffer& buffer = batch.buffers[step.uses[at].buffer];
    if (!step.uses[at].is_written || buffer.need.west + buffer.need.east == 0) {
      continue;
    }
    work.chores.push_back(
        {static_cast<std::ptrdiff_t>(buffer.shape.value_size), nullptr, buffer.need});
    for (std::size_t writer = first_job; writer < past_job; ++writer) {
      Job wrap = work.jobs[writer];
      wrap.loop = buffer.shape.value_size == sizeof(double) ? wrap_rows<8> : wrap_rows<4>;
      wrap.points.operands += at;
      wrap.points.past_level = geometry_->levels(buffer.shape.kind);
      wrap.below = wrap.above = 0;
      wrap.points.scalars = reinterpret_cast<const std::byte*>(&work.chores.back());
      work.jobs.push_back(wrap);
    }
  }
}

void Sweep::run(const Rectangle& tile, const Bindings& bound,
                std::span<Accumulator> reductions) const {
  thread_local Workspace own;
  const Visit visit{tile, std::max(tile.x.begin, geometry_->x.owned.begin), bound, reductions, own};
  visit.work.reset(batch, scratch_bytes_);
  visit.work.frame = geometry_->frame_at(visit.x0, tile.y.begin);
  visit.work.frame.zeros = bound.zeros;
  find_rows(visit);
  for (const Step& step : batch.steps) {
    add_jobs(step, visit);
  }
  const std::span<const Job> jobs = visit.work.jobs;
  const auto [first, stride, height] = progress(tile.y.size());
  for (int position = first; position < height; position += stride) {
    const Range rows{position, position + stride};
    if (levels_at_a_time_ > 0) {
      run_by_levels(jobs, rows, levels_at_a_time_);
      continue;
    }
    for (const Job& job : jobs) {
      run_in_rows(job, job.points, rows);
    }
  }
}

}  // namespace heddle::grids
