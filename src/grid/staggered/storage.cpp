#include "grid/staggered/storage.hpp"

namespace heddle::grids {

PlaneStore::PlaneStore(const Geometry& geometry) : geometry_(geometry) { widen(line_values); }

void PlaneStore::widen(int depth) {
  margin_ = rounded_up(depth, line_values);
  const int values = geometry_.x.owned.size() + (2 * margin_);
  zeros_.assign(static_cast<std::size_t>(values), 0);
  spares_.clear();
}

std::byte* PlaneStore::zeros() noexcept {
  return reinterpret_cast<std::byte*>(&zeros_[static_cast<std::size_t>(margin_)]);
}

/// An odd number of cache lines, so that the rows and levels of a stencil fall in different sets.
int PlaneStore::values_in_row(Shape shape) const noexcept {
  const int in_line = line_bytes / static_cast<int>(shape.value_size);
  const int lines = (geometry_.x.owned.size() + (2 * margin_) + in_line - 1) / in_line;
  return (lines | 1) * in_line;
}

Pitches PlaneStore::pitches(Shape shape) const noexcept {
  const auto level = values_in_row(shape) * static_cast<std::ptrdiff_t>(shape.value_size);
  return {level * geometry_.levels(shape.kind), shape.kind.is_layered ? level : 0};
}

/// Each plane starts some rows later than the last, so that the same point of every field falls in
/// another set of the caches. An array's own stagger is under a page, and only for large ones.
std::unique_ptr<Plane> PlaneStore::make_zeroed(Shape shape) {
  spares_.reserve(static_cast<std::size_t>(++planes_made_));
  const int to_the_east = values_in_row(shape) - margin_ - geometry_.x.owned.size();
  const int to_the_south = margin_ + (shape.kind.is_layered ? 0 : planes_made_ * 5 % 16);
  std::array<detail::stored_axis, 3> axes;
  auto plane = std::make_unique<Plane>(
      Plane{shape,
            {geometry_.layout_of(shape.kind),
             {halo(to_the_south, margin_), halo(), halo(margin_, to_the_east)},
             order::row_major,
             {shape.value_size, line_bytes},
             axes},
            pitches(shape),
            nullptr});
  if (!geometry_.owned().is_empty()) {
    plane->origin = plane->array.bytes().data();
    plane->origin = plane->address(margin_, to_the_south);
  }
  return plane;
}

std::unique_ptr<Plane> PlaneStore::take_spare(Shape shape) {
  const auto found = std::ranges::find(spares_, shape, &Plane::shape);
  if (found == spares_.end()) {
    return make_zeroed(shape);
  }
  std::unique_ptr<Plane> spare = std::move(*found);
  spares_.erase(found);
  return spare;
}

std::unique_ptr<Plane> PlaneStore::take_zeroed(Shape shape) {
  if (std::ranges::count(spares_, shape, &Plane::shape) == 0) {
    return make_zeroed(shape);
  }
  std::unique_ptr<Plane> spare = take_spare(shape);
  std::ranges::fill(spare->array.bytes(), std::byte{});
  return spare;
}

void PlaneStore::give_back(std::unique_ptr<Plane> spare) noexcept {
  spares_.push_back(std::move(spare));
}

transfer PlaneStore::start_exchange(const Plane& plane, const Reach& depths) const {
  halo along_x(depths.west, depths.east);
  halo along_y(depths.south, depths.north);
  along_x.is_periodic = geometry_.x.is_periodic;
  along_y.is_periodic = geometry_.y.is_periodic;
  return plane.array.start_halo_exchange({along_y, halo(), along_x}, corners::filled);
}

void PlaneStore::copy(const Plane& from, const Plane& to) const {
  from.array.start_copy({}, to.array, {}).wait();
}

}  // namespace heddle::grids
