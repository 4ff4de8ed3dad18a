#include "array/selection.hpp"

#include <algorithm>
#include <cstring>
#include <heddle/error.hpp>
#include <numeric>

namespace heddle::arrays {
namespace {

/// After how many indices both sets repeat, or `most` if that comes first.
std::int64_t common_period(const index_set& first, const index_set& second, std::int64_t most) {
  if (first.period() == 0 && second.period() == 0) {
    return most;
  }
  const std::int64_t one = std::max<std::int64_t>(first.period(), 1);
  const std::int64_t other = std::max<std::int64_t>(second.period(), 1);
  const std::int64_t factor = one / std::gcd(one, other);
  return factor > most / other ? most : factor * other;
}

/// Copies between the storage, at an offset, and the next bytes of a packed sequence.
template <class Stored, class Packed>
struct Mover {
  void move(std::int64_t at, std::int64_t bytes) {
    if constexpr (std::is_const_v<Stored>) {
      std::memcpy(packed, stored + at, static_cast<std::size_t>(bytes));
    } else {
      std::memcpy(stored + at, packed, static_cast<std::size_t>(bytes));
    }
    packed += bytes;
  }

  /// On a copy, since the bytes might otherwise alias its pointers.
  [[gnu::always_inline]] void move_each(std::int64_t at, std::int64_t count, std::int64_t stride,
                                        std::int64_t grain) {
    Mover copy = *this;
    for (std::int64_t done = 0; done < count; ++done) {
      copy.move(at + (done * stride), grain);
    }
    packed = copy.packed;
  }

  /// A constant size turns memcpy into one load and one store.
  void move_grains(std::int64_t at, std::int64_t count, std::int64_t stride, std::int64_t grain) {
    if (stride == grain) {
      move(at, count * grain);
    } else if (grain == 4) {
      move_each(at, count, stride, 4);
    } else if (grain == 8) {
      move_each(at, count, stride, 8);
    } else if (grain == 16) {
      move_each(at, count, stride, 16);
    } else {
      move_each(at, count, stride, grain);
    }
  }

  Stored* stored;
  Packed* packed;
};

}  // namespace

Storage::Storage(const Region& held, order its_order, std::size_t its_element_size)
    : axes(held.size()), storage_order(its_order), element_size(its_element_size), bytes(0) {
  const bool is_empty = std::ranges::count(held, 0, &index_set::size) > 0;
  const std::int64_t most = largest_extent / static_cast<std::int64_t>(element_size);
  std::int64_t stride = is_empty ? 0 : 1;
  for (std::size_t step = held.size(); step-- > 0;) {
    const std::size_t d = dimension_at(step, held.size(), storage_order);
    axes[d] = {.held = held[d], .stride = stride};
    if (__builtin_mul_overflow(stride, held[d].size(), &stride) || stride > most) {
      throw error("a node's part of an array would take over 2^60 bytes");
    }
  }
  bytes = static_cast<std::size_t>(stride) * element_size;
}

Positions::Positions(const index_set& held, const index_set& first, const index_set& second) {
  const interval both = first.within(second.bounds()).bounds();
  if (both.size() == 0) {
    return;
  }
  const std::int64_t period = common_period(first, second, both.size());
  const std::int64_t period_end = both.begin + period;
  const std::int64_t tail_end = both.begin + (both.size() % period);
  for (std::int64_t index = both.begin; index < period_end;) {
    const interval one = first.run_from(index);
    const interval other = second.run_from(index);
    const interval run(std::max(one.begin, other.begin),
                       std::min({one.end, other.end, period_end}));
    index = std::max(run.begin, run.end);
    if (run.size() == 0) {
      continue;
    }
    const std::int64_t position = held.count_below(run.begin);
    if (runs_.empty() || runs_.back().first + runs_.back().length != position) {
      runs_.push_back({.first = position, .length = 0, .before = in_period_});
    }
    runs_.back().length += run.size();
    in_period_ += run.size();
    size_ += interval(run.begin, std::min(run.end, tail_end)).size();
  }
  size_ += both.size() / period * in_period_;
  step_ = held.count_below(period_end) - held.count_below(both.begin);
}

std::int64_t Positions::even_spacing() const noexcept {
  if (runs_.size() != 1) {
    return 0;
  }
  if (size_ == in_period_ || step_ == in_period_) {
    return 1;
  }
  return in_period_ == 1 ? step_ : 0;
}

void Positions::for_each_run(std::int64_t skip, std::int64_t count, const auto& visit) const {
  std::int64_t moved = skip / in_period_ * step_;
  skip %= in_period_;
  auto run = std::ranges::upper_bound(runs_, skip, {}, &Run::before) - 1;
  skip -= run->before;
  while (count > 0) {
    const std::int64_t length = std::min(run->length - skip, count);
    visit(moved + run->first + skip, length);
    count -= length;
    skip = 0;
    if (++run == runs_.end()) {
      run = runs_.begin();
      moved += step_;
    }
  }
}

Selection::Selection(const Storage& storage, const Region& first, const Region& second,
                     order sequence)
    : grain_(static_cast<std::int64_t>(storage.element_size)), bytes_(storage.element_size) {
  for (std::size_t step = first.size(); step-- > 0 && bytes_ > 0;) {
    const std::size_t d = dimension_at(step, first.size(), sequence);
    add_outer(Positions(storage.axes[d].held, first[d], second[d]),
              storage.axes[d].stride * static_cast<std::int64_t>(storage.element_size));
  }
}

/// A loop of one step only moves the offset, and one whose steps touch only widens the grain.
void Selection::add_outer(Positions positions, std::int64_t stride) {
  const std::int64_t inner_grains = static_cast<std::int64_t>(bytes_) / grain_;
  const std::int64_t count = positions.size();
  const std::int64_t spacing = positions.even_spacing();
  bytes_ *= static_cast<std::size_t>(count);
  if (spacing == 0) {
    levels_.push_back({std::move(positions), stride, inner_grains});
    return;
  }
  offset_ += positions.front() * stride;
  if (levels_.empty() && spacing * stride == grain_) {
    grain_ *= count;
  } else if (count > 1) {
    levels_.push_back({std::nullopt, spacing * stride, inner_grains});
  }
}

/// Moves `count` grains, after `skip` of them, of the loops inside `depth` that start at `at`.
template <class Mover>
void Selection::visit(Mover& mover, std::size_t depth, std::int64_t at, std::int64_t skip,
                      std::int64_t count) const {
  if (depth == 0) {
    mover.move_grains(at, count, 0, grain_);
    return;
  }
  const Level& level = levels_[depth - 1];
  const std::int64_t inner = level.inner_grains;
  const std::int64_t first = skip / inner;
  skip %= inner;
  const std::int64_t steps = (skip + count + inner - 1) / inner;
  const auto visit_run = [&](std::int64_t start, std::int64_t length) {
    if (depth == 1) {
      mover.move_grains(at + (start * level.stride), length, level.stride, grain_);
      return;
    }
    for (std::int64_t position = start; position < start + length; ++position) {
      const std::int64_t here = std::min(inner - skip, count);
      visit(mover, depth - 1, at + (position * level.stride), std::exchange(skip, 0), here);
      count -= here;
    }
  };
  if (level.uneven) {
    level.uneven->for_each_run(first, steps, visit_run);
  } else {
    visit_run(first, steps);
  }
}

/// In bytes, so either end may be part of a grain.
template <class Mover>
void Selection::move(Mover mover, std::int64_t skip, std::int64_t count) const {
  while (count > 0) {
    const std::int64_t into = skip % grain_;
    const std::int64_t whole = into == 0 ? count / grain_ : 0;
    const std::int64_t bytes = whole > 0 ? whole * grain_ : std::min(grain_ - into, count);
    if (whole > 0) {
      visit(mover, levels_.size(), offset_, skip / grain_, whole);
    } else {
      mover.move(offset_of(skip / grain_) + into, bytes);
    }
    skip += bytes;
    count -= bytes;
  }
}

std::int64_t Selection::offset_of(std::int64_t grain) const {
  std::int64_t at = offset_;
  for (std::size_t depth = levels_.size(); depth-- > 0;) {
    const Level& level = levels_[depth];
    std::int64_t position = grain / level.inner_grains;
    grain %= level.inner_grains;
    if (level.uneven) {
      level.uneven->for_each_run(position, 1, [&](std::int64_t found, auto) { position = found; });
    }
    at += position * level.stride;
  }
  return at;
}

void Selection::pack(const std::byte* stored, std::size_t skip, std::span<std::byte> packed) const {
  move(Mover<const std::byte, std::byte>{stored, packed.data()}, static_cast<std::int64_t>(skip),
       std::ssize(packed));
}

void Selection::unpack(std::byte* stored, std::size_t skip,
                       std::span<const std::byte> packed) const {
  move(Mover<std::byte, const std::byte>{stored, packed.data()}, static_cast<std::int64_t>(skip),
       std::ssize(packed));
}

}  // namespace heddle::arrays
