// The record that `spawn` writes to the log, and the functions that act on it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <heddle/access.hpp>
#include <heddle/detail/arguments.hpp>
#include <heddle/detail/copies.hpp>
#include <heddle/detail/task_log.hpp>
#include <memory>
#include <new>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace heddle::detail {

template <class T>
inline constexpr bool is_untracked = false;
template <class T>
inline constexpr bool is_untracked<untracked_view<T>> = true;

/// Turns what the user passed to `spawn` into one of the argument types.
template <class Given>
auto as_argument(Given&& given) {
  using type = std::remove_cvref_t<Given>;
  if constexpr (std::is_base_of_v<mode_argument, type>) {
    return type(std::forward<Given>(given));
  } else if constexpr (is_untracked<type>) {
    using view = decltype((std::forward<Given>(given).view));
    return plain_argument<view>{std::forward<Given>(given).view};
  } else {
    static_assert(!builtin_view<type> && !is_each<type> && !custom_view<type> && !is_piece<type>,
                  "heddle: a span, tile or other view needs a mode, such as heddle::in(x) or "
                  "heddle::inout(x). Use heddle::untracked(x) if it needs no ordering.");
    static_assert(std::is_constructible_v<std::decay_t<Given>, Given>,
                  "heddle: the callable and arguments without a mode are copied, and this one "
                  "cannot be. Use std::move(x), or a mode such as heddle::inout(x).");
    return plain_argument<Given>{std::forward<Given>(given)};
  }
}

/// Stands in for the options of a task that has none.
struct no_options {
  using declaration = nothing;

  [[nodiscard]] static std::size_t trailing_bytes() { return 0; }
  static declaration declare(trailer& /*room*/) { return {}; }
  [[nodiscard]] static constexpr bool has_priority() { return false; }
};

/// The label is copied, so it may be a temporary.
struct given_options {
  struct declaration {
    std::string_view label;
    int priority;
    int node;
    void describe(description& out) const noexcept {
      out.label = label;
      out.priority = priority;
      out.node = node;
    }
  };

  std::string_view label;
  int priority;
  int node;

  [[nodiscard]] std::size_t trailing_bytes() const {
    return trailer::bytes_for<char>(label.size());
  }
  declaration declare(trailer& room) const {
    const std::span<char> copy = room.take<char>(label.size());
    std::copy(label.begin(), label.end(), copy.begin());
    return {.label = {copy.data(), copy.size()}, .priority = priority, .node = node};
  }
  [[nodiscard]] bool has_priority() const { return priority != 0; }
};

template <class Argument>
using parameter_of = decltype(Argument::bind(std::declval<const typename Argument::declaration&>(),
                                             std::declval<typename Argument::value&>())
                                  .get());

/// Layout: header, values, trailer.
template <class Options, class Body, class... Arguments>
class HEDDLE_LOCAL task_record {
  struct header : record {
    [[no_unique_address]] typename Options::declaration options;
    [[no_unique_address]] std::tuple<typename Arguments::declaration...> declarations;
  };

  struct values {
    Body body;
    [[no_unique_address]] std::tuple<typename Arguments::value...> arguments;
  };

  static constexpr bool over_aligned = alignof(values) > record_alignment;
  static constexpr std::size_t values_offset = round_up(sizeof(header), alignof(values));
  static constexpr std::size_t values_end =
      values_offset + sizeof(values) + (over_aligned ? alignof(values) : 0);

 public:
  static constexpr std::size_t fixed_size =
      std::max(round_up(values_end, record_alignment), smallest_record);

  static std::size_t size(const Options& options, const Arguments&... arguments) {
    return ((fixed_size + options.trailing_bytes()) + ... + arguments.trailing_bytes());
  }

  /// If this throws, nothing is left to destroy.
  template <class GivenBody>
  [[gnu::always_inline]] static void write(std::byte* start, std::size_t bytes,
                                           const Options& options, GivenBody&& body,
                                           Arguments&... arguments) {
    trailer room(start + fixed_size);
    record* task = ::new (start)
        header{{.kind = &kind, .size = bytes}, options.declare(room), {arguments.declare(room)...}};
    if (__builtin_constant_p(bytes) != 0 && bytes == fixed_size) {
      copy_constant(*task, fixed_start);
    }
    if constexpr (sizeof...(Arguments) == 0 && is_a_few_words<Body>) {
      copy_words(values_address(*task), Body(std::forward<GivenBody>(body)));
    } else {
      ::new (values_address(*task))
          values{Body(std::forward<GivenBody>(body)), {arguments.take_value()...}};
    }
  }

  /// Makes a record outside any log. Each part is an argument's declaration and value.
  static record& assemble(void* start, const typename Options::declaration& options, Body body,
                          auto&&... parts) {
    record* task = ::new (start) header{{.kind = &kind, .size = 0}, options, {parts.first...}};
    ::new (values_address(*task)) values{body, {std::move(parts.second)...}};
    return *task;
  }

  /// As the record's `run`, but an exception goes to the caller.
  static void run_or_throw(record& task) {
    call_and_destroy(static_cast<header&>(task), std::index_sequence_for<Arguments...>{});
  }

  /// For a task that has not run.
  static Body& body_of(record& task) noexcept { return values_of(task)->body; }

  /// Calls `use` with what `pick<Argument>(declaration, value)` gives for each argument, in order.
  static void with_arguments(record& task, auto pick, auto use) {
    auto& declarations = static_cast<header&>(task).declarations;
    auto& arguments = values_of(task)->arguments;
    [&]<std::size_t... I>(std::index_sequence<I...> /*indices*/) {
      // Braces fix the order of evaluation.
      std::apply(use, std::tuple{pick.template operator()<Arguments>(std::get<I>(declarations),
                                                                     std::get<I>(arguments))...});
    }(std::index_sequence_for<Arguments...>{});
  }

 private:
  static void* values_address(record& task) noexcept {
    std::byte* address = reinterpret_cast<std::byte*>(&task) + values_offset;
    if constexpr (over_aligned) {
      const auto bits = reinterpret_cast<std::uintptr_t>(address);
      address += round_up(bits, alignof(values)) - bits;
    }
    return address;
  }

  static values* values_of(record& task) noexcept {
    return std::launder(static_cast<values*>(values_address(task)));
  }

  // These two avoid frames of their own even without optimisation, since scopes nest deeply.
  [[gnu::always_inline]] static void call(Body& body, auto&&... bound) {
    if constexpr (std::is_member_pointer_v<Body>) {
      static_cast<void>(std::invoke(body, bound.get()...));
    } else {
      static_cast<void>(std::move(body)(bound.get()...));
    }
    (bound.commit(), ...);
  }

  template <std::size_t... I>
  [[gnu::always_inline]] static void call_and_destroy(header& task,
                                                      std::index_sequence<I...> /*indices*/) {
    const auto destroy = [](values* owned) { std::destroy_at(owned); };
    const std::unique_ptr<values, decltype(destroy)> owned(values_of(task));
    call(owned->body,
         Arguments::bind(std::get<I>(task.declarations), std::get<I>(owned->arguments))...);
  }

  static void run(record& task) noexcept {
    try {
      call_and_destroy(static_cast<header&>(task), std::index_sequence_for<Arguments...>{});
    } catch (...) {
      task_threw();
    }
  }

  static void discard(record& task) noexcept { std::destroy_at(values_of(task)); }

  template <std::size_t... I>
  [[gnu::always_inline]] static void describe_each(const header& task, description& out,
                                                   std::index_sequence<I...> /*indices*/) noexcept {
    (std::get<I>(task.declarations).describe(out), ...);
  }

  static void describe(const record& task, description& out) noexcept {
    const auto& head = static_cast<const header&>(task);
    // A local stays in registers, since the accesses cannot alias it.
    description local{.accesses = out.accesses,
                      .capacity = out.capacity,
                      .count = out.count,
                      .with_copy_only = out.with_copy_only};
    head.options.describe(local);
    describe_each(head, local, std::index_sequence_for<Arguments...>{});
    if constexpr (requires { head.options.call; }) {
      head.options.call.amend(local, out.count);
      out.named = &head.options.call;
      out.node = local.node;
    }
    out.count = local.count;
    out.priority = local.priority;
    out.commutative = local.commutative;
    out.label = local.label;
  }

  /// A pointer is as it was even after the task has run.
  static std::uintptr_t code(const record& task) noexcept {
    return reinterpret_cast<std::uintptr_t>(values_of(const_cast<record&>(task))->body);
  }

  [[gnu::cold]] static void inspect(const record& task, inspector& out) {
    const auto each = [&](const auto&... all) { ((out.next_argument(), all.inspect(out)), ...); };
    std::apply(each, static_cast<const header&>(task).declarations);
  }

  static constexpr record_kind make_kind() {
    record_kind made{
        .run = run, .discard = discard, .describe = describe, .code = nullptr, .inspect = nullptr};
    if constexpr (std::is_pointer_v<Body>) {
      made.code = code;
    }
    if constexpr ((std::is_base_of_v<mode_argument, Arguments> || ...)) {
      made.inspect = inspect;
    }
    return made;
  }

  static constexpr record_kind kind = make_kind();
  alignas(record_alignment) static constexpr record fixed_start{.kind = &kind, .size = fixed_size};
};

}  // namespace heddle::detail
