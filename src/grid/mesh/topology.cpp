#include "grid/mesh/topology.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <heddle/error.hpp>
#include <map>
#include <numbers>
#include <unordered_map>

#include "grid/domain.hpp"

namespace heddle::grids {
namespace {

constexpr int patch_side = 8;  // In cells. Changing it would change the rounding of increments.
constexpr int most_on_side = 2048;

using Lattice = std::array<int, 3>;

/// A point of the surface of the cube [0, n]^3. Seen from outside, i and j turn anticlockwise.
Lattice on_cube(int n, int panel, int i, int j) {
  const auto axis = static_cast<std::size_t>(panel / 2);
  const bool is_far = panel % 2 == 1;
  Lattice point{};
  point.at(axis) = is_far ? n : 0;
  point.at((axis + 1) % 3) = is_far ? i : j;
  point.at((axis + 2) % 3) = is_far ? j : i;
  return point;
}

/// The lines of a panel are at equal angles.
grid::vector3 corner_of(const grid::cubed_sphere& shape, Number cell, int di, int dj) {
  const int n = shape.cells;
  const Lattice point = on_cube(n, cell / (n * n), (cell % n) + di, (cell / n % n) + dj);
  const auto along = [n](int at) { return std::tan(std::numbers::pi / 4 * ((2 * at) - n) / n); };
  const grid::vector3 ray{along(point[0]), along(point[1]), along(point[2])};
  return (shape.radius / std::sqrt(dot(ray, ray))) * ray;
}

grid::vector3 corner_of(const grid::periodic_plane& shape, Number cell, int di, int dj) {
  const int i = (cell % shape.nx) + di;
  const int j = (cell / shape.nx) + dj;
  return {shape.width * i / shape.nx, shape.length * j / shape.ny, 0};
}

void require_lengths(std::initializer_list<double> lengths) {
  if (!std::ranges::all_of(lengths, [](double each) { return each > 0 && std::isfinite(each); })) {
    throw error("a mesh's lengths must be positive and finite");
  }
}

/// Gives each group the first colour that no earlier one with a vertex in common has.
Table<std::uint8_t> colours_of(const Table<std::vector<Number>>& groups, Number vertices,
                               const auto& for_each_vertex) {
  Table<std::uint64_t> taken(static_cast<std::size_t>(vertices));
  Table<std::uint8_t> colours;
  for (const std::vector<Number>& group : groups) {
    std::uint64_t near = 0;
    for (const Number item : group) {
      for_each_vertex(item, [&](Number vertex) { near |= taken[vertex]; });
    }
    colours.push_back(static_cast<std::uint8_t>(std::countr_one(near)));
    for (const Number item : group) {
      for_each_vertex(item, [&](Number vertex) { taken[vertex] |= 1ULL << colours.back(); });
    }
  }
  return colours;
}

Table<Turn> turns_of(const Table<Number>& patches, Number vertices, const auto& for_each_vertex) {
  Table<std::vector<Number>> by_patch(static_cast<std::size_t>(std::ranges::max(patches) + 1));
  Table<std::vector<Number>> singly;
  for (Number item = 0; item < patches.count(); ++item) {
    by_patch[patches[item]].push_back(item);
    singly.push_back({item});
  }
  const Table<std::uint8_t> stages = colours_of(by_patch, vertices, for_each_vertex);
  const Table<std::uint8_t> colours = colours_of(singly, vertices, for_each_vertex);
  Table<Turn> turns;
  for (Number item = 0; item < patches.count(); ++item) {
    turns.push_back({stages[patches[item]], patches[item], colours[item]});
  }
  return turns;
}

}  // namespace

Topology::Topology(const Form& its_form)
    : form(its_form), layers(std::visit([](const auto& shape) { return shape.layers; }, form)) {
  require_count("a mesh's number of layers", layers, 1, 4096);
  std::visit([this](const auto& shape) { add_panels(shape); }, form);
  find_edges();
  first_cells.resize(static_cast<std::size_t>(vertices) + edges.size() + cells.size());
  for (Number cell = cells.count(); cell-- > 0;) {
    cells[cell][own_slot] = vertices + edges.count() + cell;
    for (const Number entity : cells[cell]) {
      first_cells[entity] = cell;
    }
  }
  find_turns();
}

void Topology::add_cells(int nx, int ny, const auto& vertex_at) {
  const Number first_patch = patches_.empty() ? 0 : patches_.back() + 1;
  const int across = (nx + patch_side - 1) / patch_side;
  for (int j = 0; j < ny; ++j) {
    for (int i = 0; i < nx; ++i) {
      cells.push_back(
          {vertex_at(i, j), vertex_at(i + 1, j), vertex_at(i, j + 1), vertex_at(i + 1, j + 1)});
      patches_.push_back(first_patch + (j / patch_side * across) + (i / patch_side));
    }
  }
}

void Topology::add_panels(const grid::cubed_sphere& shape) {
  require_count("a cubed sphere's number of cells on a side", shape.cells, 1, most_on_side / 2);
  require_lengths({shape.radius, shape.height});
  const int n = shape.cells;
  std::unordered_map<std::int64_t, Number> numbers;
  for (int panel = 0; panel < 6; ++panel) {
    add_cells(n, n, [&](int i, int j) {
      const auto [x, y, z] = on_cube(n, panel, i, j);
      const std::int64_t key = (((std::int64_t{x} * (n + 1)) + y) * (n + 1)) + z;
      return numbers.try_emplace(key, static_cast<Number>(numbers.size())).first->second;
    });
  }
  vertices = static_cast<Number>(numbers.size());
}

void Topology::add_panels(const grid::periodic_plane& shape) {
  require_count("a periodic plane's nx", shape.nx, 3, most_on_side);
  require_count("a periodic plane's ny", shape.ny, 3, most_on_side);
  require_lengths({shape.width, shape.length, shape.height});
  add_cells(shape.nx, shape.ny,
            [&](int i, int j) { return (j % shape.ny * shape.nx) + (i % shape.nx); });
  vertices = shape.nx * shape.ny;
}

/// No two edges have the same two vertices.
void Topology::find_edges() {
  std::map<std::pair<Number, Number>, Number> half_seen;
  for (Number cell = 0; cell < cells.count(); ++cell) {
    for (int side = 0; side < 4; ++side) {
      const auto [from, to] = side_corners.at(static_cast<std::size_t>(side));
      const auto [place, is_new] =
          half_seen.try_emplace(std::minmax(cells[cell][from], cells[cell][to]), edges.count());
      cells[cell][first_side + static_cast<std::size_t>(side)] = vertices + place->second;
      if (is_new) {
        edges.push_back({{cell, cell}, {side, side}});
      } else {
        edges[place->second].cells[1] = cell;
        edges[place->second].sides[1] = side;
        half_seen.erase(place);
      }
    }
  }
}

void Topology::find_turns() {
  const auto corners = [this](Number cell, const auto& visit) {
    std::ranges::for_each(std::span(cells[cell]).first(4), visit);
  };
  cell_turns = turns_of(patches_, vertices, corners);
  Table<Number> edge_patches;
  for (const grid::detail::edge_ends& edge : edges) {
    edge_patches.push_back(patches_[edge.cells[0]]);
  }
  edge_turns = turns_of(edge_patches, vertices, [&](Number edge, const auto& visit) {
    corners(edges[edge].cells[0], visit);
    corners(edges[edge].cells[1], visit);
  });
}

EntityKind Topology::kind_of(Number entity) const noexcept {
  if (entity < vertices) {
    return EntityKind::vertex;
  }
  return entity < vertices + edges.count() ? EntityKind::edge : EntityKind::cell;
}

Number Topology::neighbour(Number cell, std::size_t side) const noexcept {
  const grid::detail::edge_ends& edge = edge_at(cell, side);
  return edge.cells[edge.cells[0] == cell ? 1 : 0];
}

Topology::Corners Topology::corners_of(Number cell) const {
  Corners all{};
  for (int corner = 0; corner < 4; ++corner) {
    const grid::vector3 at = std::visit(
        [&](const auto& shape) { return corner_of(shape, cell, corner % 2, corner / 2); }, form);
    std::ranges::copy(std::array{at.x, at.y, at.z}, all.begin() + (3L * corner));
  }
  return all;
}

grid::detail::mesh_frame Topology::frame() const noexcept {
  const double height = std::visit([](const auto& shape) { return shape.height; }, form);
  const auto* const sphere = std::get_if<grid::cubed_sphere>(&form);
  return {nullptr, nullptr, nullptr, height / layers, sphere != nullptr ? 1 / sphere->radius : 0,
          layers};
}

std::string Topology::text() const {
  const std::string in_layers = " cells in " + std::to_string(layers) + " layers";
  if (const auto* const plane = std::get_if<grid::periodic_plane>(&form)) {
    return "a periodic plane of " + std::to_string(plane->nx) + " by " + std::to_string(plane->ny) +
           in_layers;
  }
  const double radius = std::get<grid::cubed_sphere>(form).radius;
  return "a cubed sphere of " + std::to_string(cells.size()) + in_layers +
         (radius != 1 ? ", radius " + exact_text(radius) : "");
}

}  // namespace heddle::grids
