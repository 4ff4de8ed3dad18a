#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "deps/region.hpp"

namespace heddle::data {

using deps::Region;

/// Any set of host addresses. One that is a whole region stays in that form, so that a tiled
/// program, whose regions are equal or disjoint, pays constant time. Otherwise an operation is
/// linear in the lines, but a set of many fragments is only searched for the part that matters.
class ByteSet {
 public:
  ByteSet() = default;
  explicit ByteSet(const Region& region) noexcept : region_(region), size_(deps::size_of(region)) {}

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

  /// Where each run of bytes begins and ends, in order: begin, end, begin, end...
  [[nodiscard]] std::vector<std::uintptr_t> edges() const;

  [[nodiscard]] ByteSet operator&(const ByteSet& other) const;
  [[nodiscard]] ByteSet operator|(const ByteSet& other) const;
  [[nodiscard]] ByteSet operator-(const ByteSet& other) const;
  ByteSet& operator|=(const ByteSet& other);
  ByteSet& operator-=(const ByteSet& other);

 private:
  class EdgeWalk;
  using Edges = std::vector<std::uintptr_t>;
  using Rule = bool (*)(bool is_mine, bool is_theirs);

  /// Addresses from `first` to `last`, both included.
  struct Window {
    std::uintptr_t first;
    std::uintptr_t last;
  };

  /// From its first edge to its last. It must not be empty.
  [[nodiscard]] Window bounds() const noexcept;
  [[nodiscard]] bool is_region() const noexcept { return !empty() && edges_.empty(); }
  [[nodiscard]] bool is_plainly(const ByteSet& other) const noexcept;
  [[nodiscard]] bool is_plainly_apart_from(const ByteSet& other) const noexcept;
  [[nodiscard]] Edges combined_edges(const ByteSet& other, Rule keeps, Window window) const;
  [[nodiscard]] ByteSet combined(const ByteSet& other, Rule keeps, Window window) const;
  void change_by(const ByteSet& other, Rule keeps);

  Region region_;
  Edges edges_;  // Empty if it is `region_`.
  std::size_t size_ = 0;
};

}  // namespace heddle::data
