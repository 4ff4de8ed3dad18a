// Checks a kernel's arguments against its parameters, and erases their types.
#pragma once

#include <cstring>
#include <heddle/detail/grid/item_loops.hpp>
#include <heddle/detail/grid/row_loops.hpp>
#include <tuple>

#ifdef __CUDACC__
#include <heddle/detail/grid/cuda_loops.hpp>
#endif

namespace heddle::grid::detail {

/// Marks the built-in `copy`, which a schedule may turn into a change of names.
struct copies {};

template <auto Function>
const char* signature_text() {
  return static_cast<const char*>(__PRETTY_FUNCTION__);
}

constexpr void apply_option(kernel_info& info, over region) { info.region = region; }
constexpr void apply_option(kernel_info& info, copies /*mark*/) { info.is_copy = true; }
constexpr void apply_option(kernel_info& info, stagger only) {
  info.staggers = 1U << static_cast<unsigned>(only);
}

/// The variables that an invoke's kernels reduce into, and those that they were given copies of.
HEDDLE_API void require_no_stale_copy(const call& reducer, const call& later,
                                      std::span<const void* const> copied);
HEDDLE_API void invoke_calls(std::span<const call> calls);

inline namespace HEDDLE_GRID_BUILD {

template <auto Function, class List, auto... Options>
class bound_kernel;

template <auto Function, class... P, auto... Options>
class bound_kernel<Function, parameter_list<P...>, Options...> {
  using list = parameter_list<P...>;
  using numbers = std::index_sequence_for<P...>;
  static constexpr slot total = list::all.total;

 public:
  static constexpr bool reduces = (reduction<P> || ...);

  template <class... Given>
  explicit bound_kernel(std::tuple<Given...> given) {
    static_assert(sizeof...(Given) == total.argument,
                  "heddle: give a kernel one argument for each of its parameters, apart from a "
                  "place, a cell or an edge");
    if constexpr (sizeof...(Given) == total.argument) {
      bind_all(given, numbers{});
    }
  }

  [[nodiscard]] call erased() const noexcept { return {&info, operands_.data(), scalars_.data()}; }
  [[nodiscard]] std::span<const void* const> copied() const noexcept { return copied_; }

 private:
  static constexpr kernel_info describe() {
    kernel_info made{signature_text<Function>, list::operands, total.scalar, list::all.visits,
                     list::all.has_levels,     over::internal, ~0U,          false};
    (apply_option(made, Options), ...);
    if constexpr (list::all.visits < item::cell) {
      using loops = row_loops<Function, list, numbers>;
      made.wide_rows = {loops::baseline, loops::avx2, loops::avx512};
      made.lanes = loops::lanes;
      made.narrow_rows = loops::narrow;
#ifdef __CUDACC__
      made.rows_on_cuda = launch_rows<loops>;
#endif
    } else {
      using loops = item_loops<Function, list, numbers>;
      made.items = {loops::baseline, loops::avx2, loops::avx512};
#ifdef __CUDACC__
      made.items_on_cuda = launch_items<loops>;
#endif
    }
    return made;
  }

  HEDDLE_LOCAL static constexpr kernel_info info = describe();

  template <std::size_t... N>
  void bind_all(auto& given, std::index_sequence<N...> /*parameters*/) {
    (bind<P, N>(given), ...);
  }

  template <class Parameter, std::size_t N>
  void bind(auto& given) {
    constexpr slot at = list::all.slots[N];
    if constexpr (parameter<Parameter>::info.is == role::field) {
      operands_[at.operand] = field_for<Parameter>(std::get<at.argument>(std::move(given)));
    } else if constexpr (reduction<Parameter>) {
      operands_[at.operand] = variable_for(std::get<at.argument>(std::move(given)));
    } else if constexpr (parameter<Parameter>::info.is == role::scalar) {
      const auto& argument = std::get<at.argument>(given);
      static_assert(std::is_convertible_v<decltype(argument), Parameter>,
                    "heddle: an argument does not convert to the kernel's scalar parameter");
      const auto value = static_cast<Parameter>(argument);
      std::memcpy(&scalars_[at.scalar], &value, sizeof(Parameter));
      copied_[at.argument - at.operand] = &argument;
    }
  }

  template <class Parameter, class Given>
  static void* field_for(Given&& given) {
    static_assert(
        std::derived_from<std::remove_cvref_t<Given>, typename parameter<Parameter>::field_type>,
        "heddle: this field is on other points, in another function space or of another "
        "precision than the kernel's parameter");
    static_assert(!parameter<Parameter>::info.is_written() ||
                      !std::is_const_v<std::remove_reference_t<Given>>,
                  "heddle: the kernel writes this field, but it is const");
    static_assert(std::is_lvalue_reference_v<Given>, "heddle: a kernel's field must have a name");
    return given.state();
  }

  template <class Given>
  static void* variable_for(Given&& given) {
    static_assert(std::same_as<Given, double&>,
                  "heddle: a sum, a minimum or a maximum needs a variable of type double");
    return &given;
  }

  std::array<void*, total.operand> operands_{};
  std::array<std::byte, total.scalar> scalars_{};
  std::array<const void*, total.argument - total.operand> copied_{};  // Only ever compared.
};

}  // namespace HEDDLE_GRID_BUILD

template <class T>
concept bound = requires(const T& each) {
  { each.erased() } -> std::same_as<call>;
};

template <bound... Calls>
std::array<call, sizeof...(Calls)> erase_all(const Calls&... calls) {
  const std::array<call, sizeof...(Calls)> erased{calls.erased()...};
  if constexpr ((Calls::reduces || ...)) {
    const std::array copied{calls.copied()...};
    for (std::size_t later = 1; later < erased.size(); ++later) {
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        require_no_stale_copy(erased[earlier], erased[later], copied[later]);
      }
    }
  }
  return erased;
}

}  // namespace heddle::grid::detail
