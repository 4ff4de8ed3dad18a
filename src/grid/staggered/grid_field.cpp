#include "grid/staggered/grid_field.hpp"

#include <cstring>
#include <heddle/grid/properties.hpp>
#include <limits>

#include "grid/staggered/staggered.hpp"

namespace heddle::grids {
namespace {

constexpr int any_depth = std::numeric_limits<int>::max();
constexpr Reach all_zeros{any_depth, any_depth, any_depth, any_depth};

Coordinate coordinate_of(const Geometry& geometry, PointKind kind, bool is_x) {
  const bool is_flat = geometry.shape.system == grid::coordinates::cartesian;
  const std::string axis = is_x ? "x" : "y";
  const std::string name = axis + ((is_x ? kind.is_on_x_face : kind.is_on_y_face) ? "_face" : "");
  Coordinate made{name, name, {{"axis", is_x ? "X" : "Y"}}, {}};
  if (is_flat) {
    made.attributes.insert(
        {{"standard_name", "projection_" + axis + "_coordinate"}, {"units", "m"}});
  } else {
    made.attributes.insert({{"standard_name", is_x ? "longitude" : "latitude"},
                            {"units", is_x ? "degrees_east" : "degrees_north"}});
  }
  made.values = [&geometry, kind, is_x] {
    const Range range = is_x ? geometry.indices(kind).x : geometry.indices(kind).y;
    std::vector<double> values;
    for (int at = range.begin; at < range.end; ++at) {
      values.push_back(grid::detail::property_at(
          geometry.shape, is_x ? grid::property::x : grid::property::y, kind, at, at));
    }
    return values;
  };
  return made;
}

Coordinate levels_of(const grid::grid_shape& shape) {
  const auto centres = [shape] {
    std::vector<double> values;
    values.reserve(static_cast<std::size_t>(shape.levels));
    for (int level = 0; level < shape.levels; ++level) {
      values.push_back((level + 0.5) * shape.dz);
    }
    return values;
  };
  return {"z",
          "z",
          {{"axis", "Z"}, {"standard_name", "height"}, {"units", "m"}, {"positive", "up"}},
          centres};
}

std::string layout_text(const Geometry& geometry, PointKind kind) {
  const auto axis_text = [](const GridAxis& axis) {
    return std::to_string(axis.cells) +
           (axis.is_periodic ? " periodic"
                             : " closed (" + std::to_string(axis.rim_depth) + " external)");
  };
  const char points = "TUVF"[(kind.is_on_x_face ? 1 : 0) + (kind.is_on_y_face ? 2 : 0)];
  const std::string levels =
      kind.is_layered ? " on " + std::to_string(geometry.shape.levels) + " levels" : "";
  const bool is_spherical = geometry.shape.system == grid::coordinates::spherical;
  const std::string radius = is_spherical ? ", radius " + exact_text(geometry.shape.radius) : "";
  return points + (" points of " + axis_text(geometry.x)) + " by " + axis_text(geometry.y) +
         " cells" + levels + (geometry.x.faces_are_low ? ", south-west" : ", north-east") + radius;
}

}  // namespace

GridField::GridField(Staggered& its_grid, PointKind kind, Label label)
    : Field(its_grid, std::move(label)),
      grid(its_grid),
      shape{kind, size_of(type)},
      clean{all_zeros, all_zeros} {}

/// A model's step may make its intermediate fields anew, and the next ones will need the storage.
GridField::~GridField() {
  if (stored_) {
    grid.stored_fields.erase(this);
    grid.store.give_back(std::move(stored_));
  }
}

Plane& GridField::plane() {
  if (!stored_) {
    move_to(grid.store.take_zeroed(shape));
  }
  return *stored_;
}

std::unique_ptr<Plane> GridField::move_to(std::unique_ptr<Plane> other) {
  if (!stored_) {
    grid.stored_fields.insert(this);
  }
  return std::exchange(stored_, std::move(other));
}

box GridField::indices() const {
  const auto [x, y] = grid.geometry.indices(shape.kind);
  return {{x.begin, x.end}, {y.begin, y.end}, {0, grid.geometry.levels(shape.kind)}};
}

box GridField::in_array() const {
  const box all = indices();
  const auto from_zero = [](interval range, const GridAxis& axis) {
    return interval(range.begin + axis.rim_depth, range.end + axis.rim_depth);
  };
  return {from_zero(all[1], grid.geometry.y), all[2], from_zero(all[0], grid.geometry.x)};
}

detail::untyped_array GridField::make_whole() const {
  const box all = in_array();
  std::array<detail::stored_axis, 3> axes;
  return {layout::replicated(grid.nodes.select({0}), {all[0].size(), all[1].size(), all[2].size()}),
          {},
          order::row_major,
          {shape.value_size, shape.value_size},
          axes};
}

/// An array has its levels within its rows, and a snapshot has them outermost.
void GridField::for_each_whole_row(const detail::untyped_array& whole, const auto& visit) const {
  const box all = indices();
  const auto rows = static_cast<std::size_t>(all[1].size());
  const auto levels = static_cast<std::size_t>(all[2].size());
  const std::size_t bytes = static_cast<std::size_t>(all[0].size()) * shape.value_size;
  for (std::size_t line = 0; line < whole.bytes().size() / bytes; ++line) {
    visit(whole.bytes().subspan(line * bytes, bytes),
          ((line % levels * rows) + (line / levels)) * bytes);
  }
}

void GridField::gather(std::span<std::byte> all) {
  grid.wait();
  const detail::untyped_array whole = make_whole();
  plane().array.start_copy(in_array(), whole, {}).wait();
  for_each_whole_row(whole, [&](std::span<const std::byte> row, std::size_t offset) {
    std::memcpy(&all[offset], row.data(), row.size());
  });
}

void GridField::scatter(std::span<const std::byte> all) {
  grid.wait();
  const detail::untyped_array whole = make_whole();
  for_each_whole_row(whole, [&](std::span<std::byte> row, std::size_t offset) {
    std::memcpy(row.data(), &all[offset], row.size());
  });
  clean = {};
  whole.start_copy({}, plane().array, in_array()).wait();
}

void GridField::assign_rows(const std::function<void(std::byte*, interval, int, int)>& fill) {
  grid.wait();
  clean = {};
  const Rectangle owned = grid.geometry.owned();
  const Rectangle mine = grid.geometry.indices(shape.kind) & owned;
  for (int j = mine.y.begin; j < mine.y.end && !mine.is_empty(); ++j) {
    for (int k = 0; k < grid.geometry.levels(shape.kind); ++k) {
      fill(plane().address(mine.x.begin - owned.x.begin, j - owned.y.begin, k),
           {mine.x.begin, mine.x.end}, j, k);
    }
  }
}

Description GridField::describe() const {
  const Geometry& geometry = grid.geometry;
  Description made{
      .dimensions = {}, .coordinates = {}, .layout = layout_text(geometry, shape.kind)};
  const auto add = [&](Coordinate along, std::int64_t size, int external) {
    made.dimensions.push_back(
        {along.name, static_cast<std::size_t>(size), static_cast<std::size_t>(external)});
    made.coordinates.push_back(std::move(along));
  };
  if (shape.kind.is_layered) {
    add(levels_of(geometry.shape), indices()[2].size(), 0);
  }
  add(coordinate_of(geometry, shape.kind, false), indices()[1].size(), geometry.y.rim_depth);
  add(coordinate_of(geometry, shape.kind, true), indices()[0].size(), geometry.x.rim_depth);
  return made;
}

SketchedCall sketched_call(const Call& call, const Geometry& geometry) {
  SketchedCall made{.kernel = call.kernel,
                    .fields = {},
                    .kind = grid_field_of(call, lead_of(*call.kernel)).shape.kind,
                    .visited = geometry.parts_of(call.kernel->region)};
  made.kind.is_layered = call.kernel->has_levels;
  for (std::size_t at = 0; at < call.kernel->operands.size(); ++at) {
    made.fields.push_back(call.kernel->operands[at].is_field() ? grid_field_of(call, at).number
                                                               : 0);
  }
  return made;
}

}  // namespace heddle::grids
