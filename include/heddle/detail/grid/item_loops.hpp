// The loops that are compiled for each kernel of a mesh's cells or edges.
#pragma once

#include <heddle/detail/grid/cursors.hpp>
#include <utility>

namespace heddle::grid::detail {

template <class P>
inline constexpr bool starts_as_zero =
    parameter<P>::info.operand.how == use::write && !parameter<P>::info.operand.is_shared;

template <class P>
HEDDLE_INLINE P zeroed_column(const mapped& operand, std::ptrdiff_t number, int layers) {
  const P column(operand, number);
  for (int dof = 0; dof < parameter<P>::field_type::where::dofs; ++dof) {
    for (int k = 0; k < layers; ++k) {
      column(dof, k) = 0;
    }
  }
  return column;
}

template <class P>
HEDDLE_INLINE P item_argument(const mapped* operand, const std::byte* scalar, const mesh_frame& on,
                              std::ptrdiff_t number) {
  if constexpr (parameter<P>::info.is == role::scalar) {
    return scalar_at<P>(scalar);
  } else if constexpr (reduction<P>) {
    return P(reinterpret_cast<double*>(operand->data)[number] = identity_of<P>);
  } else if constexpr (std::same_as<P, cell>) {
    return {on, number};
  } else if constexpr (std::same_as<P, edge>) {
    return {on, on.edges[number]};
  } else if constexpr (parameter<P>::info.visits == item::edge) {
    return {*operand, on.edges[number]};
  } else if constexpr (parameter<P>::info.operand.how == use::read) {
    return {*operand, number, on};
  } else if constexpr (starts_as_zero<P>) {
    return zeroed_column<P>(*operand, number, on.layers);
  } else {
    return {*operand, number};
  }
}

template <auto Function, class List, class Numbers>
struct item_loops;

template <auto Function, class... P, std::size_t... N>
struct item_loops<Function, parameter_list<P...>, std::index_sequence<N...>> {
  using list = parameter_list<P...>;
  template <std::size_t At>
  static constexpr std::size_t operand_at = list::all.slots[At].operand;
  template <std::size_t At>
  static constexpr std::size_t scalar_at = list::all.slots[At].scalar;

  [[gnu::flatten]] HEDDLE_INLINE static void at_item(const mesh_block& on, std::ptrdiff_t number) {
    Function(item_argument<P>(on.operands + operand_at<N>, on.scalars + scalar_at<N>, *on.mesh,
                              number)...);
  }

  [[gnu::always_inline]] static void at_each(const mesh_block& on, const std::int32_t* items,
                                             int count) {
    for (int at = 0; at < count; ++at) {
      at_item(on, items[at]);
    }
  }

  [[gnu::flatten]] static void baseline(const mesh_block& on, const std::int32_t* items,
                                        int count) {
    at_each(on, items, count);
  }
  [[gnu::flatten]] HEDDLE_FOR_AVX2 static void avx2(const mesh_block& on, const std::int32_t* items,
                                                    int count) {
    at_each(on, items, count);
  }
  [[gnu::flatten]] HEDDLE_FOR_AVX512 static void avx512(const mesh_block& on,
                                                        const std::int32_t* items, int count) {
    at_each(on, items, count);
  }
};

}  // namespace heddle::grid::detail
