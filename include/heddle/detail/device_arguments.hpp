// How each sort of argument of `spawn` reaches an implementation on a device.
//
// device_argument<Argument> offers:
//   travels                  false if the argument keeps its task on the CPUs
//   bind<Kind>(d, v, where)  as in arguments.hpp. It takes one location for each region that moves.
#pragma once

#include <algorithm>
#include <cstddef>
#include <heddle/access.hpp>
#include <heddle/device_queues.hpp>
#include <heddle/devices.hpp>
#include <span>
#include <type_traits>
#include <vector>

namespace heddle::detail {

/// Where a region is on a device.
struct location {
  void* buffer = nullptr;
  std::size_t offset = 0;  // In bytes.
  bool is_packed = true;   // Otherwise it has the strides that it has on the host.
};

[[noreturn]] HEDDLE_API void reject_mixed_elements();

template <builtin_view View>
std::size_t element_count(const View& view) noexcept {
  const auto block = view_traits<View>::as_brick(view);
  return static_cast<std::size_t>(block.nx * block.ny * block.nz);
}

/// A view of the same shape at `data`.
template <builtin_view View>
auto moved_view(View view, typename View::element_type* data, bool is_packed) noexcept {
  if constexpr (is_object_view<View>) {
    return data;
  } else if constexpr (requires { view.data = data; }) {
    view.data = data;
    return is_packed ? view_traits<View>::packed(view, data) : view;
  } else {
    return view_traits<View>::packed(view, data);
  }
}

template <builtin_view View>
auto opencl_view(View view, const location& at) noexcept {
  using element = typename View::element_type;
  auto* const buffer = static_cast<_cl_mem*>(at.buffer);
  const std::size_t offset = at.offset / sizeof(element);
  if constexpr (requires { view.ld; }) {
    view = moved_view(view, view.data, at.is_packed);
    return opencl_tile<element>{buffer, offset, view.rows, view.cols, view.ld};
  } else if constexpr (requires { view.z_stride; }) {
    view = moved_view(view, view.data, at.is_packed);
    return opencl_brick<element>{buffer,  offset,        view.nx,      view.ny,
                                 view.nz, view.y_stride, view.z_stride};
  } else {
    return opencl_span<element>{buffer, offset, element_count(view)};
  }
}

template <processor Kind, builtin_view View>
auto device_view(const View& view, const location*& where) {
  using element = typename View::element_type;
  const location at = element_count(view) > 0 ? *where++ : location{};
  if (at.offset % (Kind == processor::cuda ? alignof(element) : sizeof(element)) != 0) {
    reject_mixed_elements();
  }
  if constexpr (Kind == processor::cuda) {
    void* const data = static_cast<std::byte*>(at.buffer) + at.offset;
    return moved_view(view, static_cast<element*>(data), at.is_packed);
  } else {
    return opencl_view(view, at);
  }
}

/// A user's own type, whose pointers Heddle cannot change.
template <class Argument>
struct device_argument {
  static constexpr bool travels = false;
};

/// The implementation runs on the host, so it gets these just as a closure does.
template <class Argument, bool Travels>
struct unchanged_argument {
  static constexpr bool travels = Travels;

  template <processor Kind>
  static auto bind(const auto& declaration, auto& value, const location*& /*where*/) {
    return Argument::bind(declaration, value);
  }
};

template <class T>
concept points_at_host = (std::is_pointer_v<T> && !std::is_function_v<std::remove_pointer_t<T>>) ||
                         builtin_view<T> || custom_view<T>;

template <class Given>
struct device_argument<plain_argument<Given>>
    : unchanged_argument<plain_argument<Given>, !points_at_host<std::decay_t<Given>>> {};

template <class Argument>
struct device_argument<ordering_only_argument<Argument>> : unchanged_argument<Argument, true> {};

template <class Argument>
struct device_argument<copy_only_argument<Argument>> : device_argument<Argument> {};

template <class View, bool IsWhole>
struct moved_argument {
  static constexpr bool travels =
      !IsWhole && std::is_trivially_copyable_v<typename View::element_type>;

  template <processor Kind>
  static auto bind(const auto& declaration, auto& /*value*/, const location*& where) {
    const auto view = device_view<Kind>(declaration.view, where);
    return passed<std::remove_const_t<decltype(view)>>{view};
  }
};

template <mode Mode, class View, bool IsWhole>
struct device_argument<view_argument<Mode, View, IsWhole>> : moved_argument<View, IsWhole> {};

template <class View>
struct passed_list {
  std::vector<View> views;
  std::span<const View> get() { return views; }
};

template <mode Mode, class Entry, class Range>
struct device_argument<list_argument<Mode, Entry, Range>> {
  using view = decltype(entry_view(std::declval<Entry>()));
  static constexpr bool travels = std::is_trivially_copyable_v<typename view::element_type>;

  template <processor Kind>
  static auto bind(const auto& declaration, auto& /*value*/, const location*& where) {
    passed_list<decltype(device_view<Kind>(std::declval<view>(), where))> list;
    list.views.reserve(declaration.entries.size());
    for (const Entry& entry : declaration.entries) {
      list.views.push_back(device_view<Kind>(entry_view(entry), where));
    }
    return list;
  }
};

enum class reduction_step : std::uint8_t { fill, fold };

/// The private copy starts and ends on the host, where the identity and the operator are.
template <class View, class Op, bool IsWhole>
struct device_argument<reduction_argument<View, Op, IsWhole>> : moved_argument<View, IsWhole> {
  static void reduce(reduction_step step, const auto& declaration, auto& value,
                     void* const*& partials) {
    const std::size_t count = element_count(declaration.view);
    if (count == 0) {
      return;
    }
    auto* const partial = static_cast<typename View::element_type*>(*partials++);
    if (step == reduction_step::fill) {
      std::uninitialized_fill_n(partial, count, value.identity);
    } else {
      fold_block(view_traits<View>::as_brick(declaration.view), partial, value.op);
    }
  }
};

}  // namespace heddle::detail
