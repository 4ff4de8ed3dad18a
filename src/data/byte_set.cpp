#include "data/byte_set.hpp"

#include <algorithm>
#include <limits>

namespace heddle::data {
namespace {

/// Walks up a set's edges.
class EdgeWalk {
 public:
  explicit EdgeWalk(const ByteSet& bytes) : edges_(bytes.edges()) {}

  static constexpr std::uintptr_t end = std::numeric_limits<std::uintptr_t>::max();

  [[nodiscard]] std::uintptr_t next_edge() const noexcept {
    return passed_ < edges_.size() ? edges_[passed_] : end;
  }

  /// Returns whether the byte at `address` is in the set.
  bool advance_to(std::uintptr_t address) noexcept {
    while (next_edge() == address) {
      ++passed_;
    }
    return passed_ % 2 == 1;
  }

 private:
  std::vector<std::uintptr_t> edges_;
  std::size_t passed_ = 0;
};

}  // namespace

std::vector<std::uintptr_t> ByteSet::edges() const {
  if (!is_region()) {
    return edges_;
  }
  std::vector<std::uintptr_t> all;
  all.reserve(2 * region_.lines * region_.planes);
  for (std::size_t z = 0; z < region_.planes; ++z) {
    for (std::size_t y = 0; y < region_.lines; ++y) {
      const std::uintptr_t begin = region_.base + (z * region_.plane_stride) + (y * region_.stride);
      all.push_back(begin);
      all.push_back(begin + region_.width);
    }
  }
  return all;
}

bool ByteSet::is_plainly(const ByteSet& other) const noexcept {
  return is_region() && other.is_region() && region_ == other.region_;
}

bool ByteSet::is_plainly_apart_from(const ByteSet& other) const noexcept {
  return empty() || other.empty() ||
         (is_region() && other.is_region() && !deps::overlap(region_, other.region_));
}

ByteSet ByteSet::combined(const ByteSet& other, bool (*keeps)(bool, bool)) const {
  ByteSet result;
  EdgeWalk first(*this);
  EdgeWalk second(other);
  for (std::uintptr_t at = 0;
       (at = std::min(first.next_edge(), second.next_edge())) != EdgeWalk::end;) {
    const bool was_inside = result.edges_.size() % 2 == 1;
    if (keeps(first.advance_to(at), second.advance_to(at)) != was_inside) {
      result.size_ += was_inside ? at - result.edges_.back() : 0;
      result.edges_.push_back(at);
    }
  }
  return result;
}

// Each result contains an operand or is contained in one, so at the same size they are equal.

ByteSet ByteSet::operator&(const ByteSet& other) const {
  if (is_plainly(other)) {
    return *this;
  }
  if (is_plainly_apart_from(other)) {
    return {};
  }
  ByteSet both = combined(other, [](bool mine, bool theirs) { return mine && theirs; });
  if (both.size_ == size_ && is_region()) {
    return *this;
  }
  return both.size_ == other.size_ ? other : both;
}

ByteSet ByteSet::operator|(const ByteSet& other) const {
  if (other.empty() || is_plainly(other)) {
    return *this;
  }
  if (empty()) {
    return other;
  }
  ByteSet either = combined(other, [](bool mine, bool theirs) { return mine || theirs; });
  if (either.size_ == size_ && is_region()) {
    return *this;
  }
  return either.size_ == other.size_ ? other : either;
}

ByteSet ByteSet::operator-(const ByteSet& other) const {
  if (is_plainly(other)) {
    return {};
  }
  if (is_plainly_apart_from(other)) {
    return *this;
  }
  ByteSet rest = combined(other, [](bool mine, bool theirs) { return mine && !theirs; });
  return rest.size_ == size_ ? *this : rest;
}

}  // namespace heddle::data
