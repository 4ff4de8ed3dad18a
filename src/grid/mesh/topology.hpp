// The whole 2-D mesh, which every rank builds alike.
#pragma once

#include <array>
#include <cstdint>
#include <heddle/grid/column_access.hpp>
#include <string>
#include <variant>
#include <vector>

namespace heddle::grids {

/// Of a cell, an edge or an entity. An entity is what has dofs: the vertices are numbered first,
/// then the edges, and then the cells.
using Number = std::int32_t;

/// A vector that a signed number indexes.
template <class T>
struct Table : std::vector<T> {
  using std::vector<T>::vector;

  [[nodiscard]] Number count() const noexcept { return static_cast<Number>(this->size()); }
  T& operator[](std::int64_t at) noexcept { return this->data()[at]; }
  const T& operator[](std::int64_t at) const noexcept { return this->data()[at]; }
};

enum class EntityKind : std::uint8_t { vertex, edge, cell };

/// A cell's entities: its corners with x fastest, its sides as `across` numbers them, and itself.
using Slots = std::array<Number, 9>;
inline constexpr std::size_t first_side = 4;
inline constexpr std::size_t own_slot = 8;

/// The corners at which each side starts and ends.
inline constexpr std::array<std::array<std::size_t, 2>, 4> side_corners{
    {{0, 2}, {1, 3}, {0, 1}, {2, 3}}};

/// Cells or edges take their turns in the order of these. Two that share a vertex's dofs differ in
/// their stage or are of one patch, and then differ in their colour. So only the stage and the
/// colour decide the order of the increments to a dof.
struct Turn {
  std::uint8_t stage;
  Number patch;
  std::uint8_t colour;

  friend auto operator<=>(const Turn&, const Turn&) = default;
};

class Topology {
 public:
  using Form = std::variant<grid::cubed_sphere, grid::periodic_plane>;
  using Corners = std::array<double, 12>;

  /// Throws `heddle::error` for a shape that makes no sense.
  explicit Topology(const Form& its_form);

  [[nodiscard]] Number entities() const noexcept { return first_cells.count(); }
  [[nodiscard]] EntityKind kind_of(Number entity) const noexcept;
  [[nodiscard]] const grid::detail::edge_ends& edge_at(Number cell,
                                                       std::size_t side) const noexcept {
    return edges[cells[cell][first_side + side] - vertices];
  }
  [[nodiscard]] Number neighbour(Number cell, std::size_t side) const noexcept;
  [[nodiscard]] Corners corners_of(Number cell) const;
  /// It has the heights, and no tables.
  [[nodiscard]] grid::detail::mesh_frame frame() const noexcept;
  [[nodiscard]] bool is_sphere() const noexcept { return form.index() == 0; }
  [[nodiscard]] std::string text() const;

  const Form form;
  const int layers;
  Number vertices = 0;
  Table<Slots> cells;
  Table<grid::detail::edge_ends> edges;  // The first cell of each is the lower.
  Table<Number> first_cells;             // For each entity, the lowest cell that has it.
  Table<Turn> cell_turns;
  Table<Turn> edge_turns;

 private:
  void add_panels(const grid::cubed_sphere& shape);
  void add_panels(const grid::periodic_plane& shape);
  void add_cells(int nx, int ny, const auto& vertex_at);
  void find_edges();
  void find_turns();

  Table<Number> patches_;  // By cell.
};

}  // namespace heddle::grids
