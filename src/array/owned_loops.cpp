#include <heddle/detail/owned_nest.hpp>
#include <heddle/error.hpp>

#include "array/layout.hpp"
#include "array/selection.hpp"
#include "array/text.hpp"

namespace heddle::detail {
namespace {

constexpr std::int64_t most_slabs = 8;

}  // namespace

void find_owned(const layout& shape, const box& part, std::span<index_set> owned) {
  const arrays::Layout& spread = arrays::Layout::of(shape);
  if (owned.size() != spread.axes.size()) {
    throw error("a loop over " + arrays::counted(owned.size(), "dimension") +
                " got a layout that has " + std::to_string(spread.axes.size()));
  }
  const box limits = part.empty() ? box() : spread.checked(part);
  for (std::size_t d = 0; d < owned.size(); ++d) {
    const index_set all = spread.owned(spread.grid().own_node, d);
    owned[d] = limits.empty() ? all : all.within(limits[d]);
  }
}

overlapped_parts::overlapped_parts(const layout& shape, const box& part, order storage,
                                   transfer& exchange)
    : exchange_(exchange), storage_(storage), all_(arrays::Layout::of(shape).checked(part)) {
  for (std::size_t d = 0; d < all_.size(); ++d) {
    all_[d] = shape.owned(static_cast<int>(d)).within(all_[d]).bounds();
  }
  settled_ = exchange.settled(all_);
  const interval rows = settled_[arrays::dimension_at(0, all_.size(), storage_)];
  next_slab_ = rows.begin;
  double cells = 1;
  for (const interval range : settled_) {
    cells *= static_cast<double>(range.size());
  }
  const auto slabs = static_cast<std::int64_t>(std::min<double>(cells / smallest_slab, most_slabs));
  slab_height_ = slabs > 0 ? (rows.size() + slabs - 1) / slabs : 0;
}

bool overlapped_parts::advance() {
  if (has_halos_) {
    return take_rim();
  }
  if (take_slab()) {
    return true;
  }
  exchange_.wait();
  has_halos_ = true;
  const std::size_t slowest = arrays::dimension_at(0, all_.size(), storage_);
  if (next_slab_ == settled_[slowest].begin) {
    current_ = all_;
    settled_ = all_;
    return true;
  }
  settled_[slowest].end = next_slab_;
  return take_rim();
}

bool overlapped_parts::take_slab() {
  const std::size_t slowest = arrays::dimension_at(0, all_.size(), storage_);
  const interval rows(next_slab_, std::min(next_slab_ + slab_height_, settled_[slowest].end));
  if (rows.size() == 0 || exchange_.test()) {
    return false;
  }
  current_ = settled_;
  current_[slowest] = rows;
  next_slab_ = rows.end;
  return true;
}

/// The slowest dimension goes first, since that keeps its lines whole.
bool overlapped_parts::take_rim() {
  for (std::size_t step = 0; step < all_.size(); ++step) {
    const std::size_t d = arrays::dimension_at(step, all_.size(), storage_);
    if (all_[d] == settled_[d]) {
      continue;
    }
    current_ = all_;
    if (all_[d].begin < settled_[d].begin) {
      current_[d].end = settled_[d].begin;
      all_[d].begin = settled_[d].begin;
    } else {
      current_[d].begin = settled_[d].end;
      all_[d].end = settled_[d].end;
    }
    return true;
  }
  return false;
}

}  // namespace heddle::detail
