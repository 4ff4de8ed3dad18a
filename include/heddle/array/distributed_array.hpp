// An array of which each node stores its own part, and halos around it.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <heddle/array/indices.hpp>
#include <heddle/array/layout.hpp>
#include <heddle/array/transfer.hpp>
#include <heddle/detail/config.hpp>
#include <memory>
#include <span>
#include <vector>

namespace heddle {

namespace arrays {
struct Array;
}

/// Which index varies fastest in a node's memory: the last, or the first.
enum class order : std::uint8_t { row_major, column_major };

/// Whether an exchange fills the cells that are in the halos of several dimensions.
enum class corners : std::uint8_t { filled, skipped };

/// In one dimension, how many of the indices beside its own a node keeps a copy of.
struct halo {
  std::int64_t below = 0;
  std::int64_t above = 0;
  bool is_periodic = false;
  bool is_full = false;

  constexpr halo() = default;
  constexpr explicit halo(detail::integer width) : halo(width, width) {}
  constexpr halo(detail::integer lower, detail::integer upper)
      : below(lower.value), above(upper.value) {}

  /// The whole dimension.
  [[nodiscard]] static constexpr halo full() {
    halo all;
    all.is_full = true;
    return all;
  }

  /// The same, but cells past one end of the array copy those at the other.
  [[nodiscard]] constexpr halo periodic() const {
    halo wrapped = *this;
    wrapped.is_periodic = true;
    return wrapped;
  }

  friend constexpr bool operator==(const halo&, const halo&) = default;
};

/// One for each dimension, or none at all.
using halos = std::vector<halo>;

namespace detail {

/// Where one dimension's indices are in a node's memory.
struct stored_axis {
  index_set held;
  std::int64_t stride = 0;  // In elements.
};

/// An array with its element type erased.
class HEDDLE_API untyped_array {
 public:
  struct element_type {
    std::size_t size;
    std::size_t alignment;
  };

  untyped_array(const heddle::layout& shape, const halos& widths, order storage,
                element_type element, std::span<stored_axis> axes);

  [[nodiscard]] const heddle::layout& layout() const;
  [[nodiscard]] std::span<std::byte> bytes() const noexcept { return bytes_; }
  [[nodiscard]] const halos& widths() const;

  [[nodiscard]] transfer start_halo_exchange(const halos& part, corners which) const;
  [[nodiscard]] transfer start_copy(const box& from_part, const untyped_array& to,
                                    const box& to_part) const;

  void require_held(std::span<const std::int64_t> index) const;
  void require_no_gaps() const {
    if (!has_no_gaps_ || !state_) {
      check_for_gaps();
    }
  }

 private:
  friend struct arrays::Array;

  untyped_array() = default;

  void check_for_gaps() const;

  std::shared_ptr<arrays::Array> state_;
  std::span<std::byte> bytes_;
  bool has_no_gaps_ = false;  // False if that is not known.
};

}  // namespace detail

/// A node's part of an array, under its global indices, at the speed of a plain array. Like
/// `std::span` it owns nothing, so capture it by value.
template <class T, std::size_t N, order Order = order::row_major>
class local_view {
 public:
  local_view(T* first, std::span<const detail::stored_axis, N> axes) noexcept : first_(first) {
    for (std::size_t d = 0; d < N; ++d) {
      strides_[d] = axes[d].stride;
      origin_ -= axes[d].held.bounds().begin * axes[d].stride;
    }
  }

  template <std::integral... Index>
    requires(sizeof...(Index) == N)
  T& operator()(Index... index) const noexcept {
    std::int64_t offset = origin_;
    std::size_t d = 0;
    ((offset += static_cast<std::int64_t>(index) * (d == fastest ? 1 : strides_[d]), ++d), ...);
    return first_[offset];
  }

 private:
  static constexpr std::size_t fastest = Order == order::row_major ? N - 1 : 0;

  T* first_;
  std::int64_t origin_ = 0;
  std::array<std::int64_t, N> strides_{};
};

/// Indices are global, and count from 0. Making one needs no communication. Its bytes start as 0.
template <class T, std::size_t N, order Order = order::row_major>
class distributed_array {
 public:
  using value_type = T;

  explicit distributed_array(const heddle::layout& shape, const halos& widths = {})
      : untyped_(shape, widths, Order, {sizeof(T), alignof(T)}, axes_) {
    detail::check_travels<T>();
  }

  distributed_array(distributed_array&&) noexcept = default;
  distributed_array& operator=(distributed_array&&) noexcept = default;

  [[nodiscard]] const heddle::layout& layout() const { return untyped_.layout(); }

  /// The indices that this node stores in one dimension: its own, and the halo.
  [[nodiscard]] index_set held(int dimension) const {
    return axes_.at(static_cast<std::size_t>(dimension)).held;
  }

  /// This node's storage: every combination of the held indices, in `Order`.
  [[nodiscard]] std::span<T> local() noexcept { return elements(); }
  [[nodiscard]] std::span<const T> local() const noexcept { return elements(); }

  /// The element must be held.
  T& operator()(std::integral auto... index) noexcept { return find(indices(index...)); }
  const T& operator()(std::integral auto... index) const noexcept {
    return find(indices(index...));
  }

  /// Throws `heddle::error` if it is not.
  T& at(std::integral auto... index) { return find_checked(indices(index...)); }
  const T& at(std::integral auto... index) const { return find_checked(indices(index...)); }

  /// Throws `heddle::error` if a cyclic dimension has no full halo.
  [[nodiscard]] local_view<T, N, Order> view() {
    untyped_.require_no_gaps();
    return {elements().data(), axes_};
  }
  [[nodiscard]] local_view<const T, N, Order> view() const {
    untyped_.require_no_gaps();
    return {elements().data(), axes_};
  }

  /// Collective. Sets each cell of the halos to its owner's value. Cells past an end of the array
  /// that is not periodic stay as they are.
  void exchange_halos(corners which = corners::filled) { start_halo_exchange(which).wait(); }
  [[nodiscard]] transfer start_halo_exchange(corners which = corners::filled) {
    return start_halo_exchange(untyped_.widths(), which);
  }

  /// The same for a part of the halos, which also says what is periodic this time.
  void exchange_halos(const halos& part, corners which = corners::filled) {
    start_halo_exchange(part, which).wait();
  }
  [[nodiscard]] transfer start_halo_exchange(const halos& part, corners which = corners::filled) {
    return untyped_.start_halo_exchange(part, which);
  }

  /// For Heddle's own headers.
  [[nodiscard]] const detail::untyped_array& untyped() const noexcept { return untyped_; }

 private:
  using index_list = std::array<std::int64_t, N>;

  static index_list indices(auto... index) noexcept {
    static_assert(sizeof...(index) == N, "heddle: give one index for each dimension of the array");
    return {static_cast<std::int64_t>(index)...};
  }

  [[nodiscard]] std::span<T> elements() const noexcept {
    return {reinterpret_cast<T*>(untyped_.bytes().data()), untyped_.bytes().size() / sizeof(T)};
  }

  [[nodiscard]] T& find(const index_list& index) const noexcept {
    std::int64_t offset = 0;
    for (std::size_t d = 0; d < N; ++d) {
      offset += axes_[d].held.count_below(index[d]) * axes_[d].stride;
    }
    return elements().data()[offset];
  }

  [[nodiscard]] T& find_checked(const index_list& index) const {
    untyped_.require_held(index);
    return find(index);
  }

  std::array<detail::stored_axis, N> axes_;  // Before untyped_, whose constructor fills it.
  detail::untyped_array untyped_;
};

/// Copies one box of an array to an equal box of another, or of the same one. An empty list means
/// the whole array. The nodes of both grids call it. It changes no halo.
template <class T, std::size_t N, order From, order To>
[[nodiscard]] transfer start_redistribution(const distributed_array<T, N, From>& from,
                                            const box& from_part, distributed_array<T, N, To>& to,
                                            const box& to_part) {
  return from.untyped().start_copy(from_part, to.untyped(), to_part);
}

template <class T, std::size_t N, order From, order To>
[[nodiscard]] transfer start_redistribution(const distributed_array<T, N, From>& from,
                                            distributed_array<T, N, To>& to) {
  return start_redistribution(from, {}, to, {});
}

template <class T, std::size_t N, order From, order To>
void redistribute(const distributed_array<T, N, From>& from, const box& from_part,
                  distributed_array<T, N, To>& to, const box& to_part) {
  start_redistribution(from, from_part, to, to_part).wait();
}

template <class T, std::size_t N, order From, order To>
void redistribute(const distributed_array<T, N, From>& from, distributed_array<T, N, To>& to) {
  start_redistribution(from, to).wait();
}

}  // namespace heddle
