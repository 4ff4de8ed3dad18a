// The algorithm layer: kernels applied to whole fields.
#pragma once

#include <heddle/detail/grid/bound_kernel.hpp>

namespace heddle::grid {
inline namespace HEDDLE_GRID_BUILD {

/// Binds a plain function to its arguments, for `invoke`. The options are what it runs `over`, by
/// default the internal points, and the one `stagger` that it is right for, by default either.
template <auto Function, auto... Options, class... Given>
[[nodiscard]] auto kernel(Given&&... arguments) {
  using parameters = decltype(detail::parameters_of(Function));
  return detail::bound_kernel<Function, parameters, Options...>(
      std::forward_as_tuple(std::forward<Given>(arguments)...));
}

}  // namespace HEDDLE_GRID_BUILD

/// Has the effect of running each kernel in turn, on all of its points. They may run later, with
/// those of other invokes, but a reduction has its result on return. If the arguments of any are
/// wrong, it throws `heddle::error` and none runs.
template <detail::bound... Calls>
void invoke(const Calls&... calls) {
  detail::invoke_calls(detail::erase_all(calls...));
}

}  // namespace heddle::grid
