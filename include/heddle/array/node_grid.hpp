// MPI ranks arranged in a grid, and the collective operations among them.
#pragma once

#include <mpi.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <heddle/array/indices.hpp>
#include <heddle/detail/config.hpp>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace heddle {

namespace arrays {
struct Grid;
}

namespace detail {

/// A user's operator, with its types erased.
struct combiner {
  /// Sets each of `later` to `op(earlier, later)`.
  void (*combine)(const void* op, const std::byte* earlier, std::byte* later, std::size_t count);
  const void* op;
  std::size_t element_size;
};

/// MPI's buffers need not be aligned for T.
template <class T>
T load(const std::byte* first) noexcept {
  std::array<std::byte, sizeof(T)> bytes{};
  std::memcpy(bytes.data(), first, sizeof(T));
  return std::bit_cast<T>(bytes);
}

template <class T, class Op>
void combine(const void* op, const std::byte* earlier, std::byte* later, std::size_t count) {
  for (std::size_t at = 0; at < count * sizeof(T); at += sizeof(T)) {
    const T result = (*static_cast<const Op*>(op))(load<T>(earlier + at), load<T>(later + at));
    std::memcpy(later + at, &result, sizeof(T));
  }
}

template <class T>
constexpr void check_travels() {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::is_const_v<T>,
                "heddle: data that goes between ranks must be trivially copyable, and neither a "
                "pointer nor const. For a vector, pass std::span(v).");
}

}  // namespace detail

/// Its nodes are numbered from 0, with the last dimension varying fastest. A grid never changes,
/// and is cheap to copy. Its collective operations do nothing on a rank that is not in it.
class HEDDLE_API node_grid {
 public:
  /// In a shape: Heddle chooses this extent, so that the grid has every rank.
  static constexpr int any = 0;

  /// All the ranks of the job. If the program has not started MPI, this does, and ends it at exit.
  [[nodiscard]] static node_grid world(const integers& shape = {any});
  /// Every rank of the communicator must call it. Heddle's messages never meet the program's own.
  explicit node_grid(MPI_Comm communicator, const integers& shape = {any});

  // These need no communication.
  [[nodiscard]] node_grid subset(const box& coordinates) const;
  /// A line of these nodes, in this order.
  [[nodiscard]] node_grid select(const std::vector<int>& nodes) const;
  /// The line of nodes that differ from the caller only in this dimension.
  [[nodiscard]] node_grid along(int dimension) const;
  [[nodiscard]] node_grid reshaped(const integers& shape) const;

  [[nodiscard]] int size() const noexcept;
  [[nodiscard]] std::span<const int> shape() const noexcept;
  [[nodiscard]] bool is_member() const noexcept { return node() >= 0; }
  /// The caller's number, or -1 if it is not in the grid.
  [[nodiscard]] int node() const noexcept;
  /// The same in one dimension.
  [[nodiscard]] int coordinate(int dimension) const;

  /// For the program's own use. Its ranks are the nodes. Collective; Heddle frees it.
  [[nodiscard]] MPI_Comm communicator() const;

  void barrier() const;

  /// Gives every node the combination of all nodes' values, element by element and in node order.
  /// `op` must be associative, and must not throw.
  template <class T, std::size_t Extent, class Op>
  void reduce(std::span<T, Extent> values, const Op& op) const {
    detail::check_travels<T>();
    const auto call = [&op](const T& left, const T& right) -> T { return op(left, right); };
    reduce_bytes(std::as_writable_bytes(values),
                 {detail::combine<T, decltype(call)>, &call, sizeof(T)});
  }

  template <class T, class Op>
  [[nodiscard]] T reduce(T value, const Op& op) const {
    reduce(std::span(&value, 1), op);
    return value;
  }

  /// Gives every node the values that node `root` has.
  template <class T, std::size_t Extent>
  void broadcast(std::span<T, Extent> values, int root = 0) const {
    detail::check_travels<T>();
    broadcast_bytes(std::as_writable_bytes(values), root);
  }

  template <class T>
  [[nodiscard]] T broadcast(T value, int root = 0) const {
    broadcast(std::span(&value, 1), root);
    return value;
  }

 private:
  friend struct arrays::Grid;

  explicit node_grid(std::shared_ptr<const arrays::Grid> grid) noexcept;

  void reduce_bytes(std::span<std::byte> bytes, const detail::combiner& combiner) const;
  void broadcast_bytes(std::span<std::byte> bytes, int root) const;

  std::shared_ptr<const arrays::Grid> grid_;
};

}  // namespace heddle
