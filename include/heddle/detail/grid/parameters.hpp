// Reads a kernel's metadata from the types of its parameters.
#pragma once

#include <array>
#include <heddle/grid/column_access.hpp>
#include <heddle/grid/point_access.hpp>
#include <ranges>
#include <type_traits>

namespace heddle::grid::detail {

enum class role : std::uint8_t { scalar, field, reduction, geometry };

struct parameter_info {
  role is = role::scalar;
  operand_info operand{};
  std::size_t size = 0;  // Of a scalar, or of one of an operand's values.
  item visits = item::point;
  point_kind kind{};  // Of a field on a grid.

  [[nodiscard]] constexpr bool is_operand() const {
    return is == role::field || is == role::reduction;
  }
  [[nodiscard]] constexpr bool is_written() const {
    return is == role::field && operand.how != use::read;
  }
};

template <class P>
concept points_elsewhere = std::is_pointer_v<P> || std::ranges::borrowed_range<P> ||
                           !std::same_as<std::unwrap_reference_t<P>, P>;

/// Whatever is not one of Heddle's types is copied.
template <class P>
struct parameter {
  static_assert(std::is_trivially_copyable_v<P> && !points_elsewhere<P>,
                "heddle: a kernel may run long after invoke returns, so it takes plain values, "
                "and no pointers or views. Pass a field as reads<F>, writes<F> or updates<F>.");
  static constexpr parameter_info info{.size = sizeof(P)};
};

template <class What>
struct seen_as {
  using field_type = What;
  static constexpr item visits = grid_field<What> ? item::point : item::dof;
};
template <class Field>
struct seen_as<column<Field>> {
  static_assert(layered_field<Field> || mesh_field<Field>,
                "heddle: only a layered field has columns. Take this one as a point.");
  using field_type = Field;
  static constexpr item visits = grid_field<Field> ? item::column : item::cell;
};
template <class Field>
struct seen_as<sides<Field>> {
  using field_type = Field;
  static constexpr item visits = item::edge;
};

template <class What, use How, auto... Stencil>
struct field_parameter {
  using field_type = typename seen_as<What>::field_type;

  static constexpr parameter_info describe() {
    constexpr item visits = seen_as<What>::visits;
    parameter_info made{role::field, {How}, sizeof(typename field_type::value_type), visits};
    if constexpr (grid_field<field_type>) {
      constexpr reach around = reach_of<Stencil...>;
      static_assert(
          around.below + around.above == 0 || (layered_field<field_type> && visits == item::point),
          "heddle: only a point of a layered field has neighbours above and below");
      made.operand.around = around;
      made.kind = field_type::where::kind;
    } else {
      static_assert(((visits == item::cell &&
                      std::same_as<std::remove_cvref_t<decltype(Stencil)>, adjacent_cells>) &&
                     ...),
                    "heddle: the only stencil on a mesh is that of reads<column<F>, neighbours>");
      made.operand.around = sizeof...(Stencil) > 0 ? reach{1, 1, 1, 1} : reach{};
      made.operand.is_shared =
          visits == item::edge || (visits == item::cell && field_type::where::kind.is_continuous());
    }
    return made;
  }

  static constexpr parameter_info info = describe();
};

template <class What, auto... Stencil>
struct parameter<reads<What, Stencil...>> : field_parameter<What, use::read, Stencil...> {};
template <class What>
struct parameter<writes<What>> : field_parameter<What, use::write> {};
template <class What>
struct parameter<updates<What>> : field_parameter<What, use::update> {};
template <class What>
struct parameter<increments<What>> : field_parameter<What, use::increment> {};

template <use How>
struct reduction_parameter {
  static constexpr parameter_info info{role::reduction, {How}, sizeof(double)};
};
template <>
struct parameter<sum> : reduction_parameter<use::sum> {};
template <>
struct parameter<minimum> : reduction_parameter<use::minimum> {};
template <>
struct parameter<maximum> : reduction_parameter<use::maximum> {};

template <item Visits>
struct geometry_parameter {
  static constexpr parameter_info info{.is = role::geometry, .visits = Visits};
};
template <>
struct parameter<place> : geometry_parameter<item::point> {};
template <>
struct parameter<cell> : geometry_parameter<item::cell> {};
template <>
struct parameter<edge> : geometry_parameter<item::edge> {};

/// Where a parameter's argument is, in each list.
struct slot {
  std::size_t argument = 0;
  std::size_t operand = 0;
  std::size_t rows = 0;
  std::size_t scalar = 0;  // In bytes.
};

/// What follows from all of a kernel's parameters.
template <std::size_t N>
struct signature {
  constexpr explicit signature(const std::array<parameter_info, N>& all) {
    for (std::size_t at = 0; at < N; ++at) {
      slots[at] = total;
      count(all[at]);
      const bool leads = all[at].is_written() ? !lead.is_written() : lead.is != role::field;
      lead = all[at].is == role::field && leads ? all[at] : lead;
      visits = all[at].is == role::field && all[at].visits > visits ? all[at].visits : visits;
    }
    for (const parameter_info& each : all) {
      check(each);
    }
  }

  std::array<slot, N> slots{};
  slot total{};
  parameter_info lead{};  // The first field that it writes, or else its first field.
  item visits = item::point;
  bool has_levels = false;  // Whether it runs once on each.
  int lanes = 8;            // A cache line of its smallest values.
  bool visits_one_kind = true;
  bool writes_one_kind = true;

 private:
  constexpr void count(const parameter_info& each) {
    total.argument += each.is != role::geometry ? 1 : 0;
    total.scalar += each.is == role::scalar ? each.size : 0;
    if (each.is_operand()) {
      total.operand += 1;
      total.rows += each.operand.how == use::update ? 2 : 1;
      lanes = each.size < sizeof(double) ? 16 : lanes;
      has_levels = has_levels || (each.kind.is_layered && each.visits == item::point);
    }
  }

  constexpr void check(const parameter_info& each) {
    const bool is_beside_columns =
        visits == item::column && each.visits == item::point && !each.kind.is_layered;
    if (each.is == role::field || each.is == role::geometry) {
      visits_one_kind = visits_one_kind && (each.visits == visits || is_beside_columns);
    }
    if (each.is_written()) {
      writes_one_kind = writes_one_kind && each.kind.is_on_x_face == lead.kind.is_on_x_face &&
                        each.kind.is_on_y_face == lead.kind.is_on_y_face &&
                        (each.kind.is_layered || !has_levels);
    }
  }
};

/// `P` are a kernel's parameters.
template <class... P>
struct parameter_list {
  static constexpr std::array<parameter_info, sizeof...(P)> infos{parameter<P>::info...};
  static constexpr signature<sizeof...(P)> all{infos};

  static_assert(all.lead.is == role::field,
                "heddle: a kernel needs a field, as a reads<F>, writes<F> or updates<F>");
  static_assert(all.visits_one_kind,
                "heddle: a kernel is for one point, one column, one dof, one cell or one edge, "
                "and this one's parameters mix them");
  static_assert(all.writes_one_kind,
                "heddle: the fields that a kernel writes must be on the same points, and layered "
                "if it visits each level. Split it in two.");

  static constexpr auto operands = [] {
    std::array<operand_info, all.total.operand> list{};
    for (std::size_t at = 0; at < infos.size(); ++at) {
      if (infos[at].is_operand()) {
        list[all.slots[at].operand] = infos[at].operand;
      }
    }
    return list;
  }();
};

template <class Result, class... P>
constexpr auto parameters_of(Result (* /*function*/)(P...)) {
  static_assert(std::is_void_v<Result>, "heddle: a kernel returns void");
  static_assert(((!std::is_reference_v<P> || std::is_const_v<std::remove_reference_t<P>>) && ...),
                "heddle: a kernel takes its parameters by value. For a result, use heddle::grid's "
                "sum, minimum or maximum.");
  return parameter_list<std::remove_cvref_t<P>...>{};
}

}  // namespace heddle::grid::detail
