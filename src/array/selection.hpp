// Some of a node's elements, as one sequence of bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <heddle/array/distributed_array.hpp>
#include <optional>
#include <span>
#include <vector>

#include "array/layout.hpp"

namespace heddle::arrays {

/// How a node stores its part of an array.
struct Storage {
  /// Throws `heddle::error` if its size overflows.
  Storage(const Region& held, order its_order, std::size_t its_element_size);

  std::vector<detail::stored_axis> axes;
  order storage_order;
  std::size_t element_size;
  std::size_t bytes;
};

/// The dimension that is `step` from the slowest.
inline std::size_t dimension_at(std::size_t step, std::size_t dimensions, order storage) noexcept {
  return storage == order::row_major ? step : dimensions - 1 - step;
}

/// Ascending positions along one stored dimension. Only one period of their pattern is kept, so
/// its size does not grow with the extent.
class Positions {
 public:
  /// Of the indices that are in both sets. They must all be held.
  Positions(const index_set& held, const index_set& first, const index_set& second);

  [[nodiscard]] std::int64_t size() const noexcept { return size_; }
  [[nodiscard]] std::int64_t front() const noexcept { return runs_.front().first; }
  /// The distance between neighbours, or 0 if it varies.
  [[nodiscard]] std::int64_t even_spacing() const noexcept;

  /// Calls `visit(first, length)` for the runs that hold `count` positions, after `skip` of them.
  void for_each_run(std::int64_t skip, std::int64_t count, const auto& visit) const;

 private:
  struct Run {
    std::int64_t first;
    std::int64_t length;
    std::int64_t before;  // The lengths of the earlier runs.
  };

  std::vector<Run> runs_;
  std::int64_t in_period_ = 0;
  std::int64_t step_ = 0;  // How far the runs move in a period.
  std::int64_t size_ = 0;
};

/// The elements that are in two regions, in the given order. Both ends of a message make one, each
/// for its own storage. So the message needs no indices.
class Selection {
 public:
  Selection(const Storage& storage, const Region& first, const Region& second, order sequence);

  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }

  [[nodiscard]] bool is_contiguous() const noexcept { return levels_.empty(); }
  /// Of a contiguous one, where it starts in the storage.
  [[nodiscard]] std::size_t offset() const noexcept { return static_cast<std::size_t>(offset_); }

  /// These copy as many bytes as `packed` has, from byte `skip` of the sequence on.
  void pack(const std::byte* stored, std::size_t skip, std::span<std::byte> packed) const;
  void unpack(std::byte* stored, std::size_t skip, std::span<const std::byte> packed) const;

 private:
  /// One of the nested loops over grains.
  struct Level {
    std::optional<Positions> uneven;  // If empty, the positions are 0, 1, 2 and so on.
    std::int64_t stride = 0;          // In bytes.
    std::int64_t inner_grains = 0;    // At each position.
  };

  void add_outer(Positions positions, std::int64_t stride);
  [[nodiscard]] std::int64_t offset_of(std::int64_t grain) const;
  template <class Mover>
  void move(Mover mover, std::int64_t skip, std::int64_t count) const;
  template <class Mover>
  void visit(Mover& mover, std::size_t depth, std::int64_t at, std::int64_t skip,
             std::int64_t count) const;

  std::vector<Level> levels_;  // The innermost first.
  std::int64_t offset_ = 0;
  std::int64_t grain_;  // The bytes that are always side by side.
  std::size_t bytes_;
};

}  // namespace heddle::arrays
