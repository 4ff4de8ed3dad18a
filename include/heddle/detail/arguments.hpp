// How each sort of argument of `spawn` is stored in a record and handed to the task.
//
// An argument splits in two. Its declaration is plain data that never changes, so a thief may read
// it while the task runs. Its value belongs to the task, and is destroyed when the task ends.
//
// Each argument type offers:
//   declaration, value   the two stored types
//   trailing_bytes()     room needed after the record, for what has a run-time length
//   declare(trailer)     makes the declaration
//   take_value()         gives the value, once
//   bind(d, v)           makes what lives during the call: get() is the task's parameter, and
//                        commit() runs if the task returns normally
#pragma once

#include <cstddef>
#include <heddle/detail/task_log.hpp>
#include <heddle/detail/view_traits.hpp>
#include <memory>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>

namespace heddle {

template <class T>
struct regions_of;

namespace detail {

constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

/// Hands out the room after a record.
class trailer {
 public:
  explicit trailer(std::byte* start) noexcept : next_(start) {}

  template <class T>
  static constexpr std::size_t bytes_for(std::size_t count) {
    return round_up(count * sizeof(T), record_alignment);
  }

  template <class T>
  std::span<T> take(std::size_t count) noexcept {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= record_alignment);
    T* first = reinterpret_cast<T*>(next_);
    next_ += bytes_for<T>(count);
    return {first, count};
  }

 private:
  std::byte* next_;
};

struct nothing {
  void describe(description& /*out*/) const noexcept {}
  void inspect(inspector& /*out*/) const {}
};

/// A parameter that needs nothing done after the call.
template <class Parameter>
struct passed {
  Parameter parameter;
  Parameter get() { return std::forward<Parameter>(parameter); }
  void commit() {}
};

/// Base of what `in`, `out` and the other modes return.
struct mode_argument {};

struct mode {
  access_group group;
  motion moves;
};

/// An argument without a mode, or the callable: copied or moved in, as for `std::thread`.
template <class Given>
struct plain_argument {
  using declaration = nothing;
  using value = std::decay_t<Given>;

  Given&& given;

  [[nodiscard]] std::size_t trailing_bytes() const { return 0; }
  declaration declare(trailer& /*room*/) const { return {}; }
  Given&& take_value() { return std::forward<Given>(given); }
  static passed<value&&> bind(const declaration& /*d*/, value& v) { return {std::move(v)}; }
};

/// An object, span, tile or brick under a mode. `IsWhole` is for `heddle::object`.
template <mode Mode, builtin_view View, bool IsWhole>
struct view_argument : mode_argument {
  struct declaration {
    View view;
    [[gnu::always_inline]] void describe(description& out) const noexcept {
      out.add(region_of(view), Mode.group, Mode.moves);
    }
    void inspect(inspector& out) const { inspect_view(out, view, Mode.group, Mode.moves); }
  };
  using value = nothing;

  View view;

  [[nodiscard]] std::size_t trailing_bytes() const { return 0; }
  declaration declare(trailer& /*room*/) const { return {view}; }
  [[nodiscard]] value take_value() const { return {}; }
  static auto bind(const declaration& d, value& /*v*/) {
    return passed<decltype(received(d.view))>{received(d.view)};
  }
};

/// An entry of `each`: a view, or a pointer that stands for one object.
template <class Entry>
auto entry_view(const Entry& entry) noexcept {
  if constexpr (std::is_pointer_v<Entry>) {
    return object_view<std::remove_pointer_t<Entry>>{entry};
  } else {
    return entry;
  }
}

/// `each(range)` under a mode. The entries are copied after the record.
template <mode Mode, class Entry, class Range>
struct list_argument : mode_argument {
  struct declaration {
    std::span<const Entry> entries;
    void describe(description& out) const noexcept {
      for (const Entry& entry : entries) {
        out.add(region_of(entry_view(entry)), Mode.group, Mode.moves);
      }
    }
    void inspect(inspector& out) const {
      out.is_list = true;
      for (const Entry& entry : entries) {
        inspect_view(out, entry_view(entry), Mode.group, Mode.moves);
      }
    }
  };
  using value = nothing;

  Range range;
  std::size_t count;

  [[nodiscard]] std::size_t trailing_bytes() const { return trailer::bytes_for<Entry>(count); }
  declaration declare(trailer& room) {
    const std::span<Entry> entries = room.take<Entry>(count);
    auto source = std::ranges::begin(range);
    for (Entry& entry : entries) {
      std::construct_at(&entry, *source);
      view_traits<decltype(entry_view(entry))>::check(entry_view(entry));
      ++source;
    }
    return {entries};
  }
  [[nodiscard]] value take_value() const { return {}; }
  static passed<std::span<const Entry>> bind(const declaration& d, value& /*v*/) {
    return {d.entries};
  }
};

[[noreturn]] HEDDLE_API void reject_changed_regions();

/// A user's type under a mode. Its regions are listed now, since tasks may change it later.
/// `Held` is the type itself for a view, and a pointer to it otherwise.
template <mode Mode, class Held>
struct custom_argument : mode_argument {
  using object_type = std::remove_pointer_t<Held>;
  using parameter =
      std::conditional_t<Mode.group == groups::readers, const object_type&, object_type&>;

  struct declaration {
    std::span<const region> regions;
    void describe(description& out) const noexcept {
      for (const region& bytes : regions) {
        out.add(bytes, Mode.group, Mode.moves);
      }
    }
    void inspect(inspector& out) const {
      out.is_list = true;
      for (const region& bytes : regions) {
        out.add({.use = {.bytes = bytes, .group = Mode.group, .moves = Mode.moves}});
      }
    }
  };
  using value = Held;

  Held held;
  std::size_t count = 0;

  explicit custom_argument(Held given) : held(std::move(given)) {
    list([this](const region& /*bytes*/) { ++count; });
  }

  [[nodiscard]] std::size_t trailing_bytes() const { return trailer::bytes_for<region>(count); }
  declaration declare(trailer& room) {
    const std::span<region> regions = room.take<region>(count);
    std::size_t listed = 0;
    list([&](const region& bytes) {
      if (listed == count) {
        reject_changed_regions();
      }
      std::construct_at(&regions[listed++], bytes);
    });
    return {regions.first(listed)};
  }
  value take_value() { return std::move(held); }
  static passed<parameter> bind(const declaration& /*d*/, value& v) { return {object_in(v)}; }

 private:
  static object_type& object_in(Held& stored) {
    if constexpr (std::is_pointer_v<Held>) {
      return *stored;
    } else {
      return stored;
    }
  }

  void list(auto visit) {
    const auto add = [&]<class View>(const View& view) {
      static_assert(builtin_view<View>,
                    "heddle: regions_of<T>::list must pass a std::span, a tile, a row_tile, a "
                    "brick or heddle::object(x) to its callback");
      view_traits<View>::check(view);
      visit(region_of(view));
    };
    regions_of<std::remove_const_t<object_type>>::list(std::as_const(object_in(held)), add);
  }
};

/// Another argument's accesses, which order tasks but copy nothing.
template <class Argument>
struct ordering_only_argument : Argument {
  struct declaration : Argument::declaration {
    void describe(description& out) const noexcept {
      const std::size_t first = out.count;
      Argument::declaration::describe(out);
      for (access& one : out.since(first)) {
        one.moves = motion::none;
      }
    }
    void inspect(inspector& out) const {
      out.only_orders = true;
      Argument::declaration::inspect(out);
    }
  };

  declaration declare(trailer& room) { return {Argument::declare(room)}; }
};

template <class Argument>
inline constexpr bool is_ordering_only = false;
template <class Argument>
inline constexpr bool is_ordering_only<ordering_only_argument<Argument>> = true;

/// Another argument's accesses, which are copied but order nothing.
template <class Argument>
struct copy_only_argument : Argument {
  struct declaration : Argument::declaration {
    void describe(description& out) const noexcept {
      if (out.with_copy_only) {
        Argument::declaration::describe(out);
      }
    }
  };

  declaration declare(trailer& room) { return {Argument::declare(room)}; }
};

}  // namespace detail
}  // namespace heddle
