// A kernel's parameters on a mesh: the dofs of a column, the columns beside an edge, and geometry.
#pragma once

#include <cstdint>
#include <heddle/grid/elements.hpp>
#include <heddle/grid/point_access.hpp>

namespace heddle::grid {

/// In place of a field's type, for a kernel that is given the two columns beside an edge.
template <class Field>
struct sides;

/// Adds to dofs that other cells or edges add to as well: `r(dof, k) += ...`.
template <class What>
class increments {
  static_assert(sizeof(What*) == 0,
                "heddle: only a mesh has shared dofs. Use increments<column<F>> or "
                "increments<sides<F>> there, and updates<F> for a point or a dof.");
};

namespace detail {

template <class Field>
concept mesh_field = std::same_as<typename Field::where::domain_type, mesh>;

/// One column's dofs. A vector's dof points the same way for both of its cells, and its sign turns
/// it to this cell's axes.
template <class Field>
class mapped_column {
 public:
  using T = typename Field::value_type;

  HEDDLE_INLINE mapped_column(const mapped& operand, std::ptrdiff_t cell)
      : data_(reinterpret_cast<T*>(operand.data)),
        dofs_(operand.dofs + (cell * Field::where::dofs)),
        signs_(has_signs ? operand.signs + (cell * Field::where::dofs) : nullptr) {}

 protected:
  [[nodiscard]] HEDDLE_INLINE T& stored(int dof, int k) const { return (data_ + dofs_[dof])[k]; }
  [[nodiscard]] HEDDLE_INLINE T sign(int dof) const { return has_signs ? T(signs_[dof]) : T(1); }

 private:
  static constexpr bool has_signs = Field::where::kind.first_component() == 0;

  T* data_;
  const std::int32_t* dofs_;
  const std::int8_t* signs_;
};

template <class Field>
struct column_reader : mapped_column<Field> {
  using mapped_column<Field>::mapped_column;

  HEDDLE_INLINE auto operator()(int dof, int k) const {
    return this->sign(dof) * this->stored(dof, k);
  }
};

/// For a space whose dofs belong to one column, and so have no signs.
template <class Field>
struct column_owner : mapped_column<Field> {
  using mapped_column<Field>::mapped_column;

  HEDDLE_INLINE auto& operator()(int dof, int k) const { return this->stored(dof, k); }
};

/// It cannot be read, since other cells are part way through adding to it.
template <class T>
struct shared_dof {
  HEDDLE_INLINE void operator+=(T amount) const { *value += sign * amount; }
  HEDDLE_INLINE void operator-=(T amount) const { *value -= sign * amount; }

  T* value;
  T sign;
};

template <class T>
struct assigned_dof {
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): nothing may read it.
  HEDDLE_INLINE void operator=(T given) const { *value = sign * given; }

  T* value;
  T sign;
};

template <class Field, template <class> class Dof>
struct column_sharer : mapped_column<Field> {
  using mapped_column<Field>::mapped_column;

  HEDDLE_INLINE Dof<typename Field::value_type> operator()(int dof, int k) const {
    return {&this->stored(dof, k), this->sign(dof)};
  }
};

template <class Field>
using column_writer = std::conditional_t<Field::where::kind.is_continuous(),
                                         column_sharer<Field, assigned_dof>, column_owner<Field>>;

template <class Column>
struct both_sides {
  HEDDLE_INLINE both_sides(const mapped& operand, const edge_ends& edge)
      : first(operand, edge.cells[0]), second(operand, edge.cells[1]) {}

  Column first;
  Column second;
};

}  // namespace detail

/// `u(dof, k)` is a dof of the cell in layer k.
template <detail::mesh_field Field, auto... Stencil>
class reads<column<Field>, Stencil...> : public detail::column_reader<Field> {
 public:
  HEDDLE_INLINE reads(const detail::mapped& operand, std::ptrdiff_t cell,
                      const detail::mesh_frame& on)
      : detail::column_reader<Field>(operand, cell),
        operand_(&operand),
        neighbours_(on.neighbours + (4 * cell)) {}

  /// The column across a side: 0 to 3 are those where x is 0, x is 1, y is 0 and y is 1.
  [[nodiscard]] HEDDLE_INLINE detail::column_reader<Field> across(int side) const {
    static_assert(sizeof...(Stencil) > 0,
                  "heddle: the kernel reads a neighbour that it has not declared. Add it to the "
                  "parameter, as in reads<column<F>, neighbours>.");
    return {*operand_, neighbours_[side]};
  }

 private:
  const detail::mapped* operand_;
  const std::int32_t* neighbours_;
};

/// In a discontinuous space its dofs start as zero. In a continuous one they can only be assigned
/// to, and of the cells that share a dof the last has its way.
template <detail::mesh_field Field>
struct writes<column<Field>> : detail::column_writer<Field> {
  using base = detail::column_writer<Field>;
  using base::base;
};

template <detail::mesh_field Field>
struct updates<column<Field>> : detail::column_owner<Field> {
  static_assert(!Field::where::kind.is_continuous(),
                "heddle: cells share the dofs of a continuous space, so one cell cannot update "
                "them. Use increments<column<F>>, or a kernel over dofs.");
  using detail::column_owner<Field>::column_owner;
};

template <detail::mesh_field Field>
class increments<column<Field>> : public detail::column_sharer<Field, detail::shared_dof> {
 public:
  using detail::column_sharer<Field, detail::shared_dof>::column_sharer;
};

/// `u.first(dof, k)` and `u.second(dof, k)`.
template <detail::mesh_field Field>
class reads<sides<Field>> : public detail::both_sides<detail::column_reader<Field>> {
 public:
  using detail::both_sides<detail::column_reader<Field>>::both_sides;
};

template <detail::mesh_field Field>
class increments<sides<Field>>
    : public detail::both_sides<detail::column_sharer<Field, detail::shared_dof>> {
 public:
  using detail::both_sides<detail::column_sharer<Field, detail::shared_dof>>::both_sides;
};

/// How the position changes along each axis of the unit cube. Its determinant is positive.
struct jacobian {
  vector3 along_x;
  vector3 along_y;
  vector3 along_z;

  [[nodiscard]] HEDDLE_ANYWHERE constexpr double determinant() const {
    return dot(cross_product(along_x, along_y), along_z);
  }
};

/// The shape of a kernel's column. It takes no argument. Each cell is the trilinear image of the
/// unit cube.
class cell {
 public:
  HEDDLE_INLINE cell(const detail::mesh_frame& on, std::ptrdiff_t number)
      : layer_depth_(on.layer_depth), per_radius_(on.per_radius), layers_(on.layers) {
    for (int at = 0; at < 12; ++at) {
      corners_[at] = on.corners[(12 * number) + at];
    }
  }

  [[nodiscard]] HEDDLE_INLINE int layers() const { return layers_; }

  /// Of a point of the unit cube, in layer k.
  [[nodiscard]] HEDDLE_INLINE vector3 position(vector3 at, int k) const {
    const vector3 bottom = on_bottom(at);
    return bottom + (height(at, k) * up_from(bottom));
  }

  [[nodiscard]] HEDDLE_INLINE jacobian jacobian_at(vector3 at, int k) const {
    const double stretch = 1 + (height(at, k) * per_radius_);
    return {stretch * between(corner(1) - corner(0), corner(3) - corner(2), at.y),
            stretch * between(corner(2) - corner(0), corner(3) - corner(1), at.x),
            layer_depth_ * up_from(on_bottom(at))};
  }

 private:
  HEDDLE_INLINE static vector3 between(vector3 from, vector3 to, double part) {
    return ((1 - part) * from) + (part * to);
  }

  [[nodiscard]] HEDDLE_INLINE vector3 corner(std::ptrdiff_t number) const {
    return {corners_[3 * number], corners_[(3 * number) + 1], corners_[(3 * number) + 2]};
  }
  [[nodiscard]] HEDDLE_INLINE vector3 on_bottom(vector3 at) const {
    return between(between(corner(0), corner(1), at.x), between(corner(2), corner(3), at.x), at.y);
  }
  [[nodiscard]] HEDDLE_INLINE vector3 up_from(vector3 bottom) const {
    return per_radius_ > 0 ? per_radius_ * bottom : vector3{0, 0, 1};
  }
  [[nodiscard]] HEDDLE_INLINE double height(vector3 at, int k) const {
    return (k + at.z) * layer_depth_;
  }

  double corners_[12]{};  // A copy, so that the kernel's stores cannot alias it.
  double layer_depth_;
  double per_radius_;
  int layers_;
};

/// The columns beside a kernel's edge. It takes no argument.
struct edge {
  HEDDLE_INLINE edge(const detail::mesh_frame& on, const detail::edge_ends& ends)
      : first(on, ends.cells[0]),
        second(on, ends.cells[1]),
        side_of_first(ends.sides[0]),
        side_of_second(ends.sides[1]) {}

  [[nodiscard]] HEDDLE_INLINE int layers() const { return first.layers(); }

  cell first;
  cell second;
  int side_of_first;  // Numbered as for `across`.
  int side_of_second;
};

}  // namespace heddle::grid
