// How each sort of argument of `spawn` reaches another node.
//
// remote_argument<Argument> offers:
//   travels               false if the argument keeps its task on this node
//   pack(out, d, v)       writes the declaration and the value
//   unpack(in)            gives both back. It takes one location for each region.
#pragma once

#include <cstddef>
#include <heddle/detail/device_arguments.hpp>
#include <heddle/detail/parcel.hpp>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace heddle::detail {

/// A task's arguments as they reach a node.
struct arrival {
  template <builtin_view View>
  View take_view() {
    const auto view = device_view<processor::cuda>(bytes.take<View>(), where);
    return View{view};
  }

  parcel_reader bytes;
  const location* where = nullptr;
  std::vector<std::shared_ptr<void>>& lists;  // They must outlive the task.
};

template <class Argument>
using unpacked = std::pair<typename Argument::declaration, typename Argument::value>;

template <class View>
concept view_of_plain_data = plain_data<std::remove_const_t<typename View::element_type>>;

/// A user's own type, whose pointers Heddle cannot change, or an access that only orders.
template <class Argument>
struct remote_argument {
  static constexpr bool travels = false;
};

template <class Given>
struct remote_argument<plain_argument<Given>> {
  using value = std::decay_t<Given>;
  static constexpr bool travels = sendable<value> && !points_at_host<value>;

  static void pack(parcel& out, const nothing& /*declaration*/, const value& given) {
    put(out, given);
  }
  static unpacked<plain_argument<Given>> unpack(arrival& in) {
    return {nothing{}, in.bytes.take<value>()};
  }
};

template <mode Mode, class View, bool IsWhole>
struct remote_argument<view_argument<Mode, View, IsWhole>> {
  static constexpr bool travels = !IsWhole && view_of_plain_data<View>;

  static void pack(parcel& out, const auto& declaration, const nothing& /*value*/) {
    put(out, declaration.view);
  }
  static unpacked<view_argument<Mode, View, IsWhole>> unpack(arrival& in) {
    return {{in.take_view<View>()}, {}};
  }
};

template <mode Mode, class Entry, class Range>
struct remote_argument<list_argument<Mode, Entry, Range>> {
  using view = decltype(entry_view(std::declval<Entry>()));
  static constexpr bool travels = view_of_plain_data<view>;

  static void pack(parcel& out, const auto& declaration, const nothing& /*value*/) {
    put(out, declaration.entries.size());
    for (const Entry& entry : declaration.entries) {
      put(out, entry_view(entry));
    }
  }

  static unpacked<list_argument<Mode, Entry, Range>> unpack(arrival& in) {
    const auto entries = std::make_shared<std::vector<Entry>>();
    for (auto count = in.bytes.take<std::size_t>(); count > 0; --count) {
      entries->push_back(device_view<processor::cuda>(in.bytes.take<view>(), in.where));
    }
    in.lists.push_back(entries);
    return {{*entries}, {}};
  }
};

/// The node folds into a private copy, which starts and ends on the task's own node.
template <class View, class Op, bool IsWhole>
struct remote_argument<reduction_argument<View, Op, IsWhole>> {
  static constexpr bool travels = !IsWhole && view_of_plain_data<View> && plain_data<Op>;

  static void pack(parcel& out, const auto& declaration, const auto& value) {
    put(out, declaration.view);
    put(out, value.identity);
    put(out, value.op);
  }
  static unpacked<reduction_argument<View, Op, IsWhole>> unpack(arrival& in) {
    return {{in.take_view<View>(), groups::exclusive},
            {in.bytes.take<typename View::element_type>(), in.bytes.take<Op>()}};
  }
};

template <class Argument>
struct remote_argument<copy_only_argument<Argument>> : remote_argument<Argument> {
  static unpacked<copy_only_argument<Argument>> unpack(arrival& in) {
    auto [declaration, value] = remote_argument<Argument>::unpack(in);
    return {{declaration}, std::move(value)};
  }
};

}  // namespace heddle::detail
