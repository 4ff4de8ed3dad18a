// Data that is larger than one node.
#pragma once

#include <cstddef>
#include <functional>
#include <heddle/access.hpp>
#include <heddle/detail/config.hpp>
#include <heddle/detail/parcel.hpp>
#include <span>

namespace heddle {
namespace detail {

/// Addresses for every piece. Memory is behind them only while a piece is on this node.
class spread_memory {
 public:
  HEDDLE_API spread_memory(std::size_t pieces, std::size_t length, std::size_t element_bytes,
                           const std::function<int(std::size_t)>& home_of);
  HEDDLE_API ~spread_memory();
  spread_memory(const spread_memory&) = delete;
  spread_memory& operator=(const spread_memory&) = delete;

  /// Throws `heddle::error` unless the piece exists, and has that many elements.
  [[nodiscard]] HEDDLE_API void* find(std::size_t piece, std::size_t elements) const;

  const std::size_t pieces;
  const std::size_t length;

 private:
  [[nodiscard]] region region_of(std::size_t piece) const noexcept;

  bool has_left_data_ = false;
  std::size_t piece_bytes_ = 0;
  std::size_t pitch_ = 0;
  std::size_t bytes_here_ = 0;
  std::byte* start_ = nullptr;
};

}  // namespace detail

/// Equal pieces, at first zero, each of which lives on its home node. A named task that writes a
/// piece runs there. Only tasks reach the elements, through a mode: `heddle::inout(a[i])`.
template <class T>
class spread {
  static_assert(detail::plain_data<T>, "heddle: a spread holds plain data, with no pointers");

 public:
  /// `home_of(piece)` gives a node, which is taken modulo node_count(). By default the pieces go
  /// round the nodes. Throws `heddle::error` if a node has no room for its own.
  spread(std::size_t pieces, std::size_t piece_length,
         const std::function<int(std::size_t)>& home_of = {})
      : memory_(pieces, piece_length, sizeof(T), home_of) {}

  [[nodiscard]] std::size_t pieces() const noexcept { return memory_.pieces; }
  [[nodiscard]] std::size_t piece_length() const noexcept { return memory_.length; }

  /// The task receives a `std::span<T>`.
  [[nodiscard]] detail::piece<std::span<T>> operator[](std::size_t piece) const {
    return {std::span(find(piece, piece_length()), piece_length())};
  }

  /// The task receives the start of the piece as a `heddle::tile<T>`, with no gaps.
  [[nodiscard]] detail::piece<heddle::tile<T>> tile(std::size_t piece, std::size_t rows,
                                                    std::size_t cols) const {
    return {heddle::tile<T>(find(piece, rows * cols), rows, cols, rows)};
  }

 private:
  [[nodiscard]] T* find(std::size_t piece, std::size_t elements) const {
    return static_cast<T*>(memory_.find(piece, elements));
  }

  detail::spread_memory memory_;
};

}  // namespace heddle
