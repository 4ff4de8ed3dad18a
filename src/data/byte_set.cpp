#include "data/byte_set.hpp"

#include <algorithm>
#include <limits>
#include <span>

namespace heddle::data {
namespace {

bool in_both(bool is_mine, bool is_theirs) { return is_mine && is_theirs; }
bool in_either(bool is_mine, bool is_theirs) { return is_mine || is_theirs; }
bool in_first_only(bool is_mine, bool is_theirs) { return is_mine && !is_theirs; }

}  // namespace

/// Walks up a set's edges, from an address.
class ByteSet::EdgeWalk {
 public:
  EdgeWalk(const ByteSet& bytes, std::uintptr_t start)
      : of_region_(bytes.is_region() ? bytes.edges() : Edges{}),
        edges_(bytes.is_region() ? of_region_ : bytes.edges_),
        passed_(
            static_cast<std::size_t>(std::ranges::lower_bound(edges_, start) - edges_.begin())) {}

  [[nodiscard]] std::uintptr_t next_edge() const noexcept {
    return passed_ < edges_.size() ? edges_[passed_] : std::numeric_limits<std::uintptr_t>::max();
  }
  [[nodiscard]] bool is_inside() const noexcept { return passed_ % 2 == 1; }

  /// Returns whether the byte at `address` is in the set.
  bool advance_to(std::uintptr_t address) noexcept {
    while (next_edge() == address) {
      ++passed_;
    }
    return is_inside();
  }

 private:
  Edges of_region_;
  std::span<const std::uintptr_t> edges_;
  std::size_t passed_;
};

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

ByteSet::Window ByteSet::bounds() const noexcept {
  return is_region() ? Window{region_.base, region_.base + deps::extent(region_)}
                     : Window{edges_.front(), edges_.back()};
}

ByteSet::Edges ByteSet::combined_edges(const ByteSet& other, Rule keeps, Window window) const {
  Edges result;
  EdgeWalk first(*this, window.first);
  EdgeWalk second(other, window.first);
  bool is_inside = keeps(first.is_inside(), second.is_inside());
  for (std::uintptr_t at = 0;
       (at = std::min(first.next_edge(), second.next_edge())) <= window.last;) {
    if (keeps(first.advance_to(at), second.advance_to(at)) != is_inside) {
      result.push_back(at);
      is_inside = !is_inside;
    }
  }
  return result;
}

/// The result must lie within the window.
ByteSet ByteSet::combined(const ByteSet& other, Rule keeps, Window window) const {
  ByteSet result;
  result.edges_ = combined_edges(other, keeps, window);
  for (std::size_t at = 0; at < result.edges_.size(); at += 2) {
    result.size_ += result.edges_[at + 1] - result.edges_[at];
  }
  return result;
}

/// For a rule that leaves alone what `other` lacks. The caller corrects the size.
void ByteSet::change_by(const ByteSet& other, Rule keeps) {
  const Window window = other.bounds();
  const Edges changed = combined_edges(other, keeps, window);
  if (is_region()) {
    edges_ = edges();
  }
  const auto place = edges_.erase(std::ranges::lower_bound(edges_, window.first),
                                  std::ranges::upper_bound(edges_, window.last));
  edges_.insert(place, changed.begin(), changed.end());
}

// Each result contains an operand or is contained in one, so at the same size they are equal.

ByteSet ByteSet::operator&(const ByteSet& other) const {
  if (is_plainly(other)) {
    return *this;
  }
  if (is_plainly_apart_from(other)) {
    return {};
  }
  const Window common{std::max(bounds().first, other.bounds().first),
                      std::min(bounds().last, other.bounds().last)};
  ByteSet both = combined(other, in_both, common);
  if (both.size_ == size_ && is_region()) {
    return *this;
  }
  return both.size_ == other.size_ ? other : both;
}

ByteSet& ByteSet::operator|=(const ByteSet& other) {
  const std::size_t shared = (*this & other).size_;
  if (shared == other.size_ && (size_ > shared || !other.is_region())) {
    return *this;
  }
  if (shared == size_) {
    return *this = other;
  }
  change_by(other, in_either);
  size_ += other.size_ - shared;
  return *this;
}

ByteSet& ByteSet::operator-=(const ByteSet& other) {
  const std::size_t shared = (*this & other).size_;
  if (shared == size_) {
    return *this = {};
  }
  if (shared > 0) {
    change_by(other, in_first_only);
    size_ -= shared;
  }
  return *this;
}

ByteSet ByteSet::operator|(const ByteSet& other) const { return ByteSet(*this) |= other; }

ByteSet ByteSet::operator-(const ByteSet& other) const {
  if (is_plainly(other)) {
    return {};
  }
  if (is_plainly_apart_from(other)) {
    return *this;
  }
  ByteSet rest = combined(other, in_first_only, bounds());
  return rest.size_ == size_ ? *this : rest;
}

}  // namespace heddle::data
