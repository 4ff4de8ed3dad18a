// Named tasks: one step of a program, with implementations for several kinds of processor.
#pragma once

#include <array>
#include <heddle/detail/named_record.hpp>
#include <heddle/device_queues.hpp>
#include <heddle/devices.hpp>
#include <string_view>
#include <tuple>

namespace heddle {

/// `function` takes what a closure would.
template <class Function>
[[nodiscard]] constexpr auto cpu(Function function) noexcept {
  return detail::implementation<processor::cpu, Function>{function};
}

/// `function` takes a `cuda_stream&` and then views of device memory, and enqueues its work.
template <class Function>
[[nodiscard]] constexpr auto cuda(Function function) noexcept {
  return detail::implementation<processor::cuda, Function>{function};
}

/// `function` takes an `opencl_queue&` and then buffers with offsets, and enqueues its work.
template <class Function>
[[nodiscard]] constexpr auto opencl(Function function) noexcept {
  return detail::implementation<processor::opencl, Function>{function};
}

/// Declare one at namespace scope, and pass it to `spawn`. Heddle chooses an implementation:
///
///     const heddle::task gemm{"gemm", heddle::cpu(gemm_blas), heddle::cuda(gemm_cublas)};
template <class... Implementations>
class task : public detail::named_task {
  static_assert(sizeof...(Implementations) > 0 &&
                    (detail::is_implementation<Implementations> && ...),
                "heddle: give a task its name, and then one or more of heddle::cpu(f), "
                "heddle::cuda(f) and heddle::opencl(f)");

 public:
  /// Throws `heddle::error` if another task has this name.
  explicit task(std::string_view task_name, Implementations... given)
      : named_task(task_name, std::array{Implementations::kind...}), implementations_(given...) {}

  /// The same task for `spawn`, which must run on this kind of processor.
  [[nodiscard]] detail::required_on<task> on(processor kind) const noexcept { return {this, kind}; }

 private:
  friend struct detail::named_body<task>;

  std::tuple<Implementations...> implementations_;
};

}  // namespace heddle
