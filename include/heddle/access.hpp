// Access modes: how a task says what it reads and writes.
#pragma once

#include <heddle/detail/arguments.hpp>
#include <heddle/detail/reduction.hpp>
#include <heddle/detail/view_traits.hpp>
#include <memory>
#include <ranges>
#include <type_traits>
#include <utility>

namespace heddle {

/// Specialise this to pass your own type to a mode:
///
///     template <> struct heddle::regions_of<Mesh> {
///       static void list(const Mesh& mesh, auto add) { add(std::span(mesh.nodes)); }
///     };
///
/// The task receives a reference. Add `static constexpr bool is_view = true` for a type that only
/// points at its data: it is then copied, and may be a temporary.
template <class T>
struct regions_of {
  using unspecialised = void;
};

namespace detail {

template <class T>
concept custom_type = !requires { typename regions_of<T>::unspecialised; };

template <class T>
concept custom_view = custom_type<T> && regions_of<T>::is_view;

template <class Range>
struct each_of {
  Range range;
};

template <class T>
inline constexpr bool is_each = false;
template <class Range>
inline constexpr bool is_each<each_of<Range>> = true;

template <class T>
struct untracked_view {
  T view;
};

/// Part of a `spread`. Its address has nothing behind it until a mode brings it to a task.
template <class View>
struct piece {
  View only_for_tasks;
};

template <class T>
inline constexpr bool is_piece = false;
template <class View>
inline constexpr bool is_piece<piece<View>> = true;

template <class Element, access_group Group>
constexpr void check_writable() {
  static_assert(Group == groups::readers || !std::is_const_v<Element>,
                "heddle: this mode writes, but the data is const. Use heddle::in.");
}

template <class Given>
constexpr void check_outlives_spawn() {
  static_assert(std::is_lvalue_reference_v<Given>,
                "heddle: a mode cannot wrap a temporary, which would be gone before the task "
                "runs. Name it, or pass it without a mode to copy it.");
}

/// A built-in view as it is, and anything else as a view of one object.
template <class Given>
auto view_of(Given&& data) {
  using type = std::remove_cvref_t<Given>;
  if constexpr (is_piece<type>) {
    return data.only_for_tasks;
  } else if constexpr (builtin_view<type>) {
    view_traits<type>::check(data);
    return type(data);
  } else {
    check_outlives_spawn<Given>();
    static_assert(!std::is_pointer_v<type>,
                  "heddle: a raw pointer is ambiguous. Use std::span(p, n) or *p for what it "
                  "points at, or heddle::object(p) for the pointer itself.");
    static_assert(std::is_trivially_copyable_v<type>,
                  "heddle: this type may own data outside its own bytes. Use std::span(v) for its "
                  "elements, or heddle::object(v) for the object as a whole.");
    return object_view<std::remove_reference_t<Given>>{std::addressof(data)};
  }
}

template <access_group Group, class View>
using view_under =
    std::conditional_t<Group == groups::readers, typename view_traits<View>::read_only, View>;

template <mode Mode, class Range>
auto wrap_list(Range range) {
  using entry = std::ranges::range_value_t<Range>;
  using view = decltype(entry_view(std::declval<entry>()));
  using element = typename view::element_type;
  check_writable<element, Mode.group>();
  using pointer = std::conditional_t<Mode.group == groups::readers, const element*, element*>;
  using stored =
      std::conditional_t<std::is_pointer_v<entry>, pointer, view_under<Mode.group, view>>;
  const auto count = static_cast<std::size_t>(std::ranges::distance(range));
  return list_argument<Mode, stored, Range>{{}, std::move(range), count};
}

template <mode Mode, class Given>
auto wrap(Given&& data) {
  using type = std::remove_cvref_t<Given>;
  if constexpr (is_each<type>) {
    return wrap_list<Mode>(std::forward<Given>(data).range);
  } else if constexpr (custom_view<type>) {
    return custom_argument<Mode, type>(std::forward<Given>(data));
  } else if constexpr (custom_type<type>) {
    check_outlives_spawn<Given>();
    check_writable<std::remove_reference_t<Given>, Mode.group>();
    return custom_argument<Mode, std::remove_reference_t<Given>*>(std::addressof(data));
  } else {
    const auto view = view_of(std::forward<Given>(data));
    using view_type = std::remove_const_t<decltype(view)>;
    check_writable<typename view_type::element_type, Mode.group>();
    return view_argument<Mode, view_under<Mode.group, view_type>, is_object_view<type>>{{}, view};
  }
}

template <class Argument>
inline constexpr bool is_plain_mode = false;
template <mode Mode, class View, bool IsWhole>
inline constexpr bool is_plain_mode<view_argument<Mode, View, IsWhole>> = true;
template <mode Mode, class Entry, class Range>
inline constexpr bool is_plain_mode<list_argument<Mode, Entry, Range>> = true;
template <mode Mode, class Held>
inline constexpr bool is_plain_mode<custom_argument<Mode, Held>> = true;

namespace modes {
inline constexpr mode in{.group = groups::readers, .moves = motion::in};
inline constexpr mode out{.group = groups::exclusive, .moves = motion::out};
inline constexpr mode inout{.group = groups::exclusive, .moves = motion::inout};
inline constexpr mode commutative{.group = groups::commutative, .moves = motion::inout};
inline constexpr mode concurrent{.group = groups::concurrent, .moves = motion::inout};
}  // namespace modes

}  // namespace detail

/// The task reads `data`.
template <class T>
[[nodiscard]] auto in(T&& data) {
  return detail::wrap<detail::modes::in>(std::forward<T>(data));
}

/// The task overwrites `data` without looking at its old value.
template <class T>
[[nodiscard]] auto out(T&& data) {
  return detail::wrap<detail::modes::out>(std::forward<T>(data));
}

/// The task reads and writes `data`.
template <class T>
[[nodiscard]] auto inout(T&& data) {
  return detail::wrap<detail::modes::inout>(std::forward<T>(data));
}

/// Like `inout`, but consecutive commutative tasks run one at a time in any order.
template <class T>
[[nodiscard]] auto commutative(T&& data) {
  return detail::wrap<detail::modes::commutative>(std::forward<T>(data));
}

/// Like `inout`, but consecutive concurrent tasks may run together, and synchronise themselves.
template <class T>
[[nodiscard]] auto concurrent(T&& data) {
  return detail::wrap<detail::modes::concurrent>(std::forward<T>(data));
}

/// The task gets a private copy filled with `identity`. When it returns, the copy is folded into
/// `data`, element by element, with `op`, which must be associative and commutative.
template <class T, class Identity, class Op>
[[nodiscard]] auto reduce(T&& data, Identity&& identity, Op op) {
  using type = std::remove_cvref_t<T>;
  static_assert(!detail::is_each<type> && !detail::custom_type<type>,
                "heddle: reduce takes an object, a span, a tile, a row_tile or a brick");
  static_assert(!detail::is_piece<type>,
                "heddle: reduce would fold a piece of a spread on rank 0. Use commutative.");
  static_assert(!std::is_array_v<type>,
                "heddle: to reduce an array element by element, pass std::span(array)");
  auto view = detail::view_of(std::forward<T>(data));
  using element = typename decltype(view)::element_type;
  detail::check_writable<element, detail::groups::exclusive>();
  static_assert(std::is_invocable_r_v<element, Op&, element, element>,
                "heddle: reduce's operator must take two elements and return one");
  return detail::reduction_argument<decltype(view), Op, detail::is_object_view<type>>{
      {}, view, {static_cast<element>(std::forward<Identity>(identity)), std::move(op)}};
}

/// Wraps a mode, as in `ordering_only(inout(x))`. The task is ordered by it but must not touch the
/// data, which stays on whatever device has it. The task's children may declare it.
template <class Mode>
[[nodiscard]] auto ordering_only(Mode mode) {
  static_assert(detail::is_plain_mode<Mode>,
                "heddle: ordering_only wraps a mode other than reduce: ordering_only(in(x))");
  return detail::ordering_only_argument<Mode>{std::move(mode)};
}

/// Wraps a mode, as in `copy_only(in(x))`. The data is brought to the task, but orders nothing.
template <class Mode>
[[nodiscard]] auto copy_only(Mode mode) {
  static_assert(detail::is_plain_mode<Mode>,
                "heddle: copy_only wraps a mode other than reduce: copy_only(in(x))");
  return detail::copy_only_argument<Mode>{std::move(mode)};
}

/// Under a mode, orders uses of `value` as a whole. It does not cover data that `value` points at.
template <class T>
[[nodiscard]] auto object(T&& value) {
  detail::check_outlives_spawn<T>();
  return detail::object_view<std::remove_reference_t<T>>{std::addressof(value)};
}

/// Under a mode, declares every entry of a range of spans, tiles, bricks or pointers to single
/// objects. The task receives a `std::span` of copies of the entries.
template <std::ranges::forward_range Range>
[[nodiscard]] auto each(Range&& entries) {
  using entry = std::ranges::range_value_t<Range>;
  static_assert(detail::builtin_view<entry> || std::is_pointer_v<entry> || detail::is_piece<entry>,
                "heddle: each() takes a range of spans, tiles, bricks or pointers to objects");
  auto range = std::views::all(std::forward<Range>(entries));
  if constexpr (detail::is_piece<entry>) {
    return each(std::move(range) | std::views::transform(detail::view_of<const entry&>));
  } else {
    return detail::each_of<decltype(range)>{std::move(range)};
  }
}

/// Passes a view with no mode: Heddle orders nothing by it.
template <class T>
[[nodiscard]] auto untracked(T&& view) {
  return detail::untracked_view<std::decay_t<T>>{std::forward<T>(view)};
}

}  // namespace heddle
