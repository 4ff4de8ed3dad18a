#include "grid/staggered/sweep.hpp"

#include <cstring>
#include <map>

#include "grid/staggered/workspace.hpp"

namespace heddle::grids {
namespace {

using grid::detail::block;
using grid::detail::row_loop;
using grid::detail::rows;

/// Fewer would not repay a call, and more would leave the first cache.
constexpr int points_at_a_time = 256;

void for_each_line(const block& points, int first_row, int past_row, const auto& visit) {
  const Chore& chore = *reinterpret_cast<const Chore*>(points.scalars);
  const auto bytes = static_cast<std::size_t>((points.end - points.begin) * chore.value_size);
  for (int j = first_row; j < past_row; ++j) {
    for (int k = 0; k < chore.levels; ++k) {
      const auto line_of = [&](int operand) {
        const rows& of = points.operands[operand];
        return of.row(j) + (k * of.level_pitch) + (points.begin * chore.value_size);
      };
      visit(line_of, bytes, chore);
    }
  }
}

void copy_rows(const block& points, int first_row, int past_row) {
  for_each_line(points, first_row, past_row, [](auto line_of, std::size_t bytes, const Chore&) {
    std::memcpy(line_of(1), line_of(0), bytes);
  });
}

void clear_rows(const block& points, int first_row, int past_row) {
  for_each_line(points, first_row, past_row, [](auto line_of, std::size_t bytes, const Chore&) {
    std::memset(line_of(0), 0, bytes);
  });
}

void fold_rows(const block& points, int first_row, int past_row) {
  for_each_line(
      points, first_row, past_row, [](auto line_of, std::size_t bytes, const Chore& chore) {
        chore.total->add({reinterpret_cast<const double*>(line_of(0)), bytes / sizeof(double)});
      });
}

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

/// About equal, and on multiples of `unit` from the first.
std::vector<Range> cut(Range whole, int size, int unit, int past_ends) {
  const int units = (whole.size() + (unit / 2)) / unit;
  const int count = std::clamp((whole.size() + size - unit) / size, 1, std::max(units, 1));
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

}  // namespace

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
    make_tables(store);
  }
}

void Sweep::cut_tiles(TileSize size) {
  const int depth = batch.halo_depth;
  const Reach past_ends = geometry_->in_halos({depth, depth, depth, depth});
  for (const Range y : cut(geometry_->y.owned, size.y, 1, past_ends.north)) {
    for (const Range x : cut(geometry_->x.owned, size.x, line_values, past_ends.east)) {
      tiles.push_back({x, y});
      widest_ = std::max(widest_, x.size());
      tallest_ = std::max(tallest_, y.size());
    }
  }
}

/// Returns where its row 0 is.
std::size_t Sweep::add_table(std::ptrdiff_t pitch) {
  const std::size_t row_0 = offsets_.size() + static_cast<std::size_t>(farthest_.south);
  for (int row = -farthest_.south; row < tallest_ + rows_at_a_time_ + farthest_.north; ++row) {
    offsets_.push_back(row * pitch);
  }
  return row_0;
}

int Sweep::scratch_to_the_west() const noexcept {
  return rounded_up(farthest_.west + batch.halo_depth, line_values);
}

/// An odd number of cache lines, as for a plane.
int Sweep::scratch_line_bytes(Shape shape) const noexcept {
  const int values = scratch_to_the_west() + widest_ + farthest_.east;
  return rounded_up(values * static_cast<int>(shape.value_size), line_bytes) | line_bytes;
}

void Sweep::make_tables(const PlaneStore& store) {
  std::map<std::ptrdiff_t, std::size_t> evenly_spaced;
  std::vector<ScratchBuffer> scratch(batch.buffers.size());
  for (const Buffer& buffer : batch.buffers) {
    if (buffer.home == Buffer::Home::scratch) {
      const std::ptrdiff_t bytes = scratch_line_bytes(buffer.shape);
      scratch[tables_.size()].row_bytes =
          static_cast<std::size_t>(bytes * geometry_->levels(buffer.shape.kind));
      tables_.push_back({add_table(0), buffer.shape.kind.is_layered ? bytes : 0});
    } else {
      const Pitches pitches = store.pitches(buffer.shape);
      const auto [place, is_new] = evenly_spaced.try_emplace(pitches.row);
      place->second = is_new ? add_table(pitches.row) : place->second;
      tables_.push_back({place->second, pitches.level});
    }
  }
  for (std::size_t at = 0; at < scratch.size(); ++at) {
    scratch[at].row_0 = &offsets_[tables_[at].row_0];
  }
  scratch_bytes_ = place_rows(batch, progress(tallest_), scratch);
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

/// Returns the first of them.
const rows* Sweep::add_operands(const Step& step, const Visit& visit) const {
  const Rectangle owned = geometry_->owned();
  std::vector<rows>& operands = visit.work.operands;
  for (const BufferUse& use : step.uses) {
    const Plane* const plane = visit.bound.planes[use.buffer];
    const auto size = static_cast<std::ptrdiff_t>(batch.buffers[use.buffer].shape.value_size);
    std::byte* const base =
        plane != nullptr
            ? plane->address(visit.x0 - owned.x.begin, visit.tile.y.begin - owned.y.begin)
            : visit.work.scratch.data()->bytes + (scratch_to_the_west() * size);
    const RowTable& table = tables_[use.buffer];
    operands.push_back({base, &offsets_[table.row_0], table.level_pitch});
  }
  return &operands[operands.size() - step.uses.size()];
}

void Sweep::add_jobs(const Step& step, const Visit& visit) const {
  Workspace& work = visit.work;
  block points{add_operands(step, visit), nullptr, &work.frame, 0, 0};
  const Kernel* kernel = nullptr;
  Rectangle covered = visit.tile.grown(step.extent);
  if (step.kind == Step::Kind::kernel) {
    const Call call = visit.bound.calls[step.index];
    kernel = call.kernel;
    points.scalars = call.scalars;
  } else {
    const Shape shape = batch.buffers[step.uses.front().buffer].shape;
    const bool folds = step.kind == Step::Kind::fold;
    covered = folds ? covered & geometry_->owned() : covered;
    work.chores.push_back({static_cast<std::ptrdiff_t>(shape.value_size),
                           geometry_->levels(shape.kind),
                           folds ? &visit.reductions[step.index] : nullptr});
    points.scalars = reinterpret_cast<const std::byte*>(&work.chores.back());
  }
  for (const Rectangle& part : geometry_->rectangles(step.visited, step.points)) {
    if (const Rectangle area = part & covered; !area.is_empty()) {
      points.begin = area.x.begin - visit.x0;
      points.end = area.x.end - visit.x0;
      work.jobs.push_back({loop_of(step.kind, kernel, area.x.size()), points,
                           area.y.shifted(-visit.tile.y.begin), step.extent.north});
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
  for (const Step& step : batch.steps) {
    add_jobs(step, visit);
  }
  const auto [first, stride, height] = progress(tile.y.size());
  for (int position = first; position < height; position += stride) {
    for (const Job& job : visit.work.jobs) {
      const Range now = job.in_rows & Range{position, position + stride}.shifted(job.lead);
      if (now.begin < now.end) {
        job.loop(job.points, now.begin, now.end);
      }
    }
  }
}

}  // namespace heddle::grids
