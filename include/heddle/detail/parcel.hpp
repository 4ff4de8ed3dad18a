// Values as bytes for another node. Every node runs the same build on the same kind of processor.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <functional>
#include <heddle/access.hpp>
#include <iterator>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace heddle::detail {

template <class T>
inline constexpr bool wraps_address = false;

template <class T>
concept is_address =
    std::is_pointer_v<T> || std::is_member_pointer_v<T> || std::ranges::enable_borrowed_range<T> ||
    std::input_or_output_iterator<T> || builtin_view<T> || custom_view<T> || wraps_address<T>;

template <class T>
inline constexpr bool wraps_address<std::reference_wrapper<T>> = true;
template <class T>
inline constexpr bool wraps_address<std::optional<T>> = is_address<T>;

/// Initialises one member or element of an aggregate, however deeply it is nested.
template <bool MayBeAddress, std::size_t /*Position*/>
struct any_member {
  template <class T>
    requires(!std::is_aggregate_v<T> && (MayBeAddress || !is_address<T>))
  operator T() const;
  template <class T>
    requires(!MayBeAddress && is_address<T>)
  operator T() const = delete;
};

template <class T, bool MayBeAddress, std::size_t... Positions>
consteval bool takes_members(std::index_sequence<Positions...> /*count*/) {
  return requires { T{any_member<MayBeAddress, Positions>{}...}; };
}

/// The most members that it takes, from `Least` up to but not including `Bound`.
template <class T, std::size_t Least, std::size_t Bound>
consteval std::size_t count_members() {
  constexpr std::size_t middle = (Least + Bound) / 2;
  if constexpr (middle == Least) {
    return Least;
  } else if constexpr (takes_members<T, true>(std::make_index_sequence<middle>{})) {
    return count_members<T, middle, Bound>();
  } else {
    return count_members<T, Least, middle>();
  }
}

/// It sees only into aggregates, and only so far. One that it cannot probe is taken to have some.
template <class T>
consteval bool has_address_member() {
  constexpr std::size_t most_members = 1024;
  if constexpr (!std::is_aggregate_v<T>) {
    return false;
  } else if constexpr (!requires { T{}; }) {
    return true;
  } else {
    constexpr std::size_t count = count_members<T, 0, std::min(sizeof(T), most_members) + 1>();
    return !takes_members<T, false>(std::make_index_sequence<count>{});
  }
}

/// Its bytes mean the same in another process. A type with a reference, or a lambda with captures,
/// cannot be assigned.
template <class T>
concept plain_data =
    std::is_trivially_copyable_v<T> && std::is_copy_assignable_v<std::remove_all_extents_t<T>> &&
    !is_address<std::remove_all_extents_t<T>> && !has_address_member<T>();

template <class T>
inline constexpr bool is_plain_sequence = false;
template <plain_data Letter>
inline constexpr bool is_plain_sequence<std::basic_string<Letter>> = true;
template <plain_data Element>
inline constexpr bool is_plain_sequence<std::vector<Element>> =
    std::is_default_constructible_v<Element> && !std::is_same_v<Element, bool>;

template <class T>
concept sendable = plain_data<T> || is_plain_sequence<T>;

using parcel = std::vector<std::byte>;

inline void put_bytes(parcel& out, std::span<const std::byte> bytes) {
  out.insert(out.end(), bytes.begin(), bytes.end());
}

template <class T>
void put(parcel& out, const T& value) {
  if constexpr (is_plain_sequence<T>) {
    put(out, value.size());
    put_bytes(out, std::as_bytes(std::span(value)));
  } else if constexpr (!std::is_empty_v<T>) {
    static_assert(std::is_trivially_copyable_v<T>);
    put_bytes(out, std::as_bytes(std::span(&value, 1)));
  }
}

/// Takes back what put() wrote, in the same order.
class parcel_reader {
 public:
  explicit parcel_reader(std::span<const std::byte> bytes) noexcept : rest_(bytes) {}

  [[nodiscard]] bool is_empty() const noexcept { return rest_.empty(); }

  std::span<const std::byte> take_bytes(std::size_t count) noexcept {
    const std::span<const std::byte> taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  template <class T>
  T take() {
    if constexpr (is_plain_sequence<T>) {
      T sequence(take<std::size_t>(), typename T::value_type{});
      fill(std::as_writable_bytes(std::span(sequence)));
      return sequence;
    } else {
      std::array<std::byte, sizeof(T)> bytes{};
      fill(std::span(bytes).first(std::is_empty_v<T> ? 0 : sizeof(T)));
      return std::bit_cast<T>(bytes);
    }
  }

 private:
  void fill(std::span<std::byte> target) noexcept {
    if (!target.empty()) {
      std::memcpy(target.data(), take_bytes(target.size()).data(), target.size());
    }
  }

  std::span<const std::byte> rest_;
};

}  // namespace heddle::detail
