#include "grid/staggered/geometry.hpp"

#include <bit>
#include <cmath>
#include <heddle/error.hpp>
#include <heddle/grid/point_access.hpp>
#include <heddle/grid/properties.hpp>
#include <numbers>

#include "grid/domain.hpp"

namespace heddle::grids {
namespace {

using grid::grid_shape;

constexpr int most_cells = 1 << 24;
constexpr Range for_ever{-(1 << 28), 1 << 28};

grid_shape checked_shape(const grid_shape& shape) {
  require_count("a grid's nx", shape.nx, 1, most_cells);
  require_count("a grid's ny", shape.ny, 1, most_cells);
  require_count("a grid's number of levels", shape.levels, 1, 4096);
  require_count("a grid's external_depth", shape.external_depth, 1, 64);
  for (const double length : {shape.dx, shape.dy, shape.dz, shape.radius}) {
    if (!(length > 0) || !std::isfinite(length + shape.x0 + shape.y0)) {
      throw error("a grid's dx, dy, dz and radius must be positive, and x0 and y0 finite");
    }
  }
  const double northmost = shape.y0 + ((shape.ny - 1) * shape.dy);
  if (shape.system == grid::coordinates::spherical && std::max(-shape.y0, northmost) > 90 + 1e-9) {
    throw error("a spherical grid's cells must lie between the poles, but their centres run from " +
                exact_text(shape.y0) + " to " + exact_text(northmost) + " degrees");
  }
  return shape;
}

GridAxis axis_of(const grid_shape& shape, int cells, grid::boundary ends) {
  const bool is_periodic = ends == grid::boundary::periodic;
  return {cells, is_periodic, is_periodic ? 0 : shape.external_depth,
          shape.offset == grid::stagger::south_west};
}

/// The fewest halo points. Those of a column count double, since each has its own cache line.
int nodes_along_x(const grid_shape& shape, int nodes) {
  const auto halo_with = [&](int columns) {
    return (1.0 * shape.nx / columns) + (2.0 * shape.ny * columns / nodes);
  };
  int best = 1;
  for (int columns = 2; columns <= nodes; ++columns) {
    best = nodes % columns == 0 && halo_with(columns) < halo_with(best) ? columns : best;
  }
  return best;
}

Range part_of(const GridAxis& axis, int node) {
  const auto cut = [&](int at) {
    return axis.stored().begin +
           static_cast<int>(std::int64_t{axis.stored().size()} * at / axis.nodes);
  };
  return {cut(node), cut(node + 1)};
}

distribution distribution_of(const GridAxis& axis) {
  integers sizes;
  for (int node = 0; node < axis.nodes; ++node) {
    sizes.emplace_back(part_of(axis, node).size());
  }
  return gblock(std::move(sizes));
}

grid::detail::axis_map map_of(const GridAxis& axis, int origin, double centre, double spacing) {
  if (!axis.is_periodic) {
    return {.shift = origin, .centre_of_0 = centre, .spacing = spacing};
  }
  const int laps = (most_cells / axis.cells) + 1;
  return {origin + (laps * axis.cells), axis.cells, 1.0 / axis.cells, centre, spacing};
}

}  // namespace

/// The faces in a wall are external.
Range GridAxis::internal(bool is_on_face) const noexcept {
  if (is_periodic) {
    return for_ever;
  }
  if (!is_on_face) {
    return {0, cells};
  }
  return faces_are_low ? Range{1, cells} : Range{0, cells - 1};
}

Range GridAxis::whole(bool is_on_face) const noexcept {
  return internal(is_on_face).grown(rim_depth, rim_depth);
}

Geometry::Geometry(const grid_shape& its_shape, const node_grid& all)
    : shape(checked_shape(its_shape)),
      x(axis_of(shape, shape.nx, shape.x_boundary)),
      y(axis_of(shape, shape.ny, shape.y_boundary)),
      nodes_(all) {
  x.nodes = nodes_along_x(shape, all.size());
  y.nodes = all.size() / x.nodes;
  nodes_ = all.reshaped({y.nodes, x.nodes});
  x.owned = part_of(x, nodes_.coordinate(1));
  y.owned = part_of(y, nodes_.coordinate(0));
}

Rectangle Geometry::indices(PointKind kind) const noexcept {
  return within(rim, kind) & Rectangle{x.stored(), y.stored()};
}

Parts Geometry::parts_of(grid::over region) const noexcept {
  if (region == grid::over::all) {
    return all_points();
  }
  return region == grid::over::internal ? core : rim & all_points();
}

Rectangle Geometry::within(Parts outermost, PointKind kind) const noexcept {
  switch (outermost) {
    case core:
      return {x.internal(kind.is_on_x_face), y.internal(kind.is_on_y_face)};
    case rim:
      return {x.whole(kind.is_on_x_face), y.whole(kind.is_on_y_face)};
    default:
      return {for_ever, for_ever};
  }
}

std::array<Rectangle, 4> Geometry::rectangles(Parts parts, PointKind kind) const noexcept {
  const Rectangle outer = within(std::bit_floor(parts), kind);
  if ((parts & core) != 0) {
    return {outer};
  }
  const Rectangle inner = within((parts & rim) != 0 ? core : rim, kind);
  return {Rectangle{outer.x, {outer.y.begin, inner.y.begin}},
          {{outer.x.begin, inner.x.begin}, inner.y},
          {{inner.x.end, outer.x.end}, inner.y},
          {outer.x, {inner.y.end, outer.y.end}}};
}

Parts Geometry::touched(Parts visited, PointKind kernel, const Reach& around,
                        PointKind field) const noexcept {
  const Rectangle everywhere{for_ever, for_ever};
  const Rectangle read = within(std::bit_floor(visited), kernel).grown(around) & everywhere;
  const bool stays_on_rim = visited == rim && !schedules::is_horizontal(around) &&
                            within(core, kernel).holds(within(core, field));
  return (stays_on_rim ? 0 : core) | (within(core, field).holds(read) ? 0 : rim) |
         (within(rim, field).holds(read) ? 0 : beyond);
}

Reach Geometry::in_halos(const Reach& around) const noexcept {
  const Reach along_x = x.has_halos() ? Reach{around.west, around.east} : Reach{};
  return along_x + (y.has_halos() ? Reach{0, 0, around.south, around.north} : Reach{});
}

grid::detail::frame Geometry::frame_at(int i, int j) const noexcept {
  return {.x = map_of(x, i, shape.x0, shape.dx),
          .y = map_of(y, j, shape.y0, shape.dy),
          .to_face = x.faces_are_low ? -0.5 : 0.5,
          .levels = shape.levels};
}

layout Geometry::layout_of(PointKind kind) const {
  return {nodes_,
          {y.stored().size(), levels(kind), x.stored().size()},
          {distribution_of(y), heddle::whole(), distribution_of(x)}};
}

}  // namespace heddle::grids

namespace heddle::grid {

double detail::property_at(const grid_shape& shape, property which, point_kind kind, int i, int j) {
  const double to_face = shape.offset == stagger::south_west ? -0.5 : 0.5;
  const double x = shape.x0 + ((i + (kind.is_on_x_face ? to_face : 0)) * shape.dx);
  const double y = shape.y0 + ((j + (kind.is_on_y_face ? to_face : 0)) * shape.dy);
  constexpr double degree = std::numbers::pi / 180;
  const bool is_flat = shape.system == coordinates::cartesian;
  const double dx = shape.dx * (is_flat ? 1 : shape.radius * degree * std::cos(y * degree));
  const double dy = shape.dy * (is_flat ? 1 : shape.radius * degree);
  return std::array{dx, dy, dx * dy, x, y}.at(static_cast<std::size_t>(which));
}

void detail::reject_level(int k, int levels) {
  throw error("a kernel uses level " + std::to_string(k) + " of a column, whose levels are 0 to " +
              std::to_string(levels - 1));
}

const char* detail::name_of(property which) {
  return std::array{"dx", "dy", "area", "point_x", "point_y"}.at(static_cast<std::size_t>(which));
}

}  // namespace heddle::grid
