// A staggered grid's kernels on CUDA. Each runs whole and in place, and the host exchanges halos.
#include <heddle/views.hpp>

#include "grid/device_work.hpp"
#include "grid/staggered/pass.hpp"
#include "grid/staggered/staggered.hpp"

namespace heddle::grids {
namespace {

using grid::detail::even_rows;

/// The halos, and the points that are as far inside the rank's part.
void bring_borders_home(DeviceWork& work, const Geometry& geometry, const Plane& plane, int depth) {
  const int nx = geometry.x.owned.size();
  const int ny = geometry.y.owned.size();
  const Rectangle all{{-depth, nx + depth}, {-depth, ny + depth}};
  const int levels = geometry.levels(plane.shape.kind);
  for (const Rectangle& band : {Rectangle{all.x, {-depth, depth}},
                                {all.x, {ny - depth, ny + depth}},
                                {{-depth, depth}, all.y},
                                {{nx - depth, nx + depth}, all.y}}) {
    work.bring_home(tile(plane.address(band.x.begin, band.y.begin),
                         band.x.size() * static_cast<std::ptrdiff_t>(plane.shape.value_size),
                         band.y.size() * levels, plane.pitches.row / levels));
  }
}

void exchange_for(DeviceWork& work, const SketchedCall& sketched, const Call& call) {
  for (std::size_t at = 0; at < call.kernel->operands.size(); ++at) {
    const Reach around = flat(call.kernel->operands[at].around);
    if (around == Reach{}) {
      continue;
    }
    GridField& field = grid_field_of(call, at);
    const Geometry& geometry = field.grid.geometry;
    const Parts parts = geometry.touched(sketched.visited, sketched.kind, around, field.shape.kind);
    if (const std::optional<Reach> depths = dirty_halos(field, parts, around)) {
      if (!geometry.owned().is_empty()) {
        bring_borders_home(work, geometry, field.plane(), depth_of(*depths));
      }
      start_exchange(field, *depths).wait();
    }
  }
}

/// From the rank's first point.
std::vector<Rectangle> areas_of(const Geometry& geometry, const SketchedCall& sketched) {
  const Rectangle mine = geometry.owned();
  std::vector<Rectangle> areas;
  for (const Rectangle& part : geometry.rectangles(sketched.visited, sketched.kind)) {
    if (const Rectangle area = part & mine; sketched.visited != 0 && !area.is_empty()) {
      areas.push_back({area.x.shifted(-mine.x.begin), area.y.shifted(-mine.y.begin)});
    }
  }
  return areas;
}

/// A reduction's values are laid out as a field's are, with no margins.
std::vector<even_rows> declare(DeviceLaunch& launch, const Geometry& geometry, const Call& call,
                               const SketchedCall& sketched) {
  const std::ptrdiff_t line = geometry.x.owned.size();
  const std::ptrdiff_t row = line * geometry.levels(sketched.kind);
  std::vector<even_rows> rows;
  for (std::size_t at = 0; at < call.kernel->operands.size(); ++at) {
    const Use how = call.kernel->operands[at].how;
    if (!call.kernel->operands[at].is_field()) {
      const auto count = static_cast<std::size_t>(row * geometry.y.owned.size());
      rows.push_back({launch.add_values(count), 8 * row, 8 * line});
      continue;
    }
    GridField& field = grid_field_of(call, at);
    const Plane& plane = field.plane();
    launch.add(plane.array.bytes(), how);
    rows.insert(rows.end(), how == Use::update ? 2 : 1,
                {plane.origin, plane.pitches.row, plane.pitches.level});
    if (how != Use::read) {
      field.clean.set(sketched.visited, {});
    }
  }
  return rows;
}

void fold_areas(std::span<const double> values, Accumulator& total, int nx, int levels,
                std::span<const Rectangle> areas) {
  for (const Rectangle& area : areas) {
    for (std::int64_t line = std::int64_t{area.y.begin} * levels;
         line < std::int64_t{area.y.end} * levels; ++line) {
      total.add(values.subspan(static_cast<std::size_t>((line * nx) + area.x.begin),
                               static_cast<std::size_t>(area.x.size())));
    }
  }
}

}  // namespace

void Staggered::run_on_device(DeviceWork& work, const Call& call) {
  const SketchedCall sketched = sketched_call(call, geometry);
  exchange_for(work, sketched, call);
  DeviceLaunch launch(call);
  const std::vector<even_rows> on_host = declare(launch, geometry, call, sketched);
  const std::vector<Rectangle> areas = areas_of(geometry, sketched);
  launch.add_tables({store.zeros_with_margins()});
  grid::detail::frame frame = geometry.frame_at(geometry.x.owned.begin, geometry.y.owned.begin);
  frame.zeros = store.zeros();
  const auto body = [=](CUstream_st* stream, const DeviceMap& moved) mutable {
    std::vector<even_rows> rows = on_host;
    std::ranges::for_each(rows, [&](even_rows& each) { each.base = moved(each.base); });
    frame.zeros = moved(frame.zeros);
    for (const auto& [x, y] : areas) {
      call.kernel->rows_on_cuda(stream, {rows.data(), call.scalars, &frame, x.begin, x.end},
                                y.begin, y.end);
    }
  };
  if (!areas.empty()) {
    work.start(launch, body);
  }
  work.finish_reductions(launch, nodes, [&](std::span<const double> values, Accumulator& total) {
    fold_areas(values, total, geometry.x.owned.size(), geometry.levels(sketched.kind), areas);
  });
}

}  // namespace heddle::grids
