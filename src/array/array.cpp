#include "array/array.hpp"

#include <algorithm>
#include <cstring>
#include <heddle/error.hpp>
#include <optional>

#include "array/mpi.hpp"
#include "array/plans.hpp"
#include "array/text.hpp"

namespace heddle::arrays {
namespace {

void check_halo(const halo& width, const Axis& axis, std::size_t dimension) {
  const auto refuse = [&](const std::string& cause) {
    throw error("the halo of dimension " + std::to_string(dimension) + " " + cause);
  };
  const auto [narrower, wider] = std::minmax(width.below, width.above);
  if (narrower < 0 || wider > largest_extent) {
    refuse("has the widths " + text_of(width.below) + " and " + text_of(width.above) +
           ", outside 0 to 2^60");
  }
  if (width.is_full && (width.is_periodic || wider > 0)) {
    refuse("is full, so it cannot be periodic or have widths");
  }
  if (axis.is_cyclic && wider > 0) {
    refuse("has widths, but a cyclic dimension can only have halo::full()");
  }
}

halos checked_halos(const Layout& layout, const halos& widths) {
  if (widths.empty()) {
    return halos(layout.axes.size());
  }
  if (widths.size() != layout.axes.size()) {
    throw error("an array of " + counted(layout.axes.size(), "dimension") + " got " +
                counted(widths.size(), "halo") + "; give one for each, with halo() for none");
  }
  for (std::size_t d = 0; d < widths.size(); ++d) {
    check_halo(widths[d], layout.axes[d], d);
  }
  return widths;
}

void require_within(const halos& part, const halos& stored) {
  for (std::size_t d = 0; d < part.size(); ++d) {
    const bool is_no_wider = part[d].below <= stored[d].below && part[d].above <= stored[d].above;
    if (stored[d].is_full ? part[d].is_periodic : part[d].is_full || !is_no_wider) {
      throw error("an exchange reaches past the halo that the array has in dimension " +
                  std::to_string(d));
    }
  }
}

bool overlap(const box& first, const box& second) {
  return std::ranges::equal(first, second, [](interval one, interval other) {
    return index_set(one).within(other).size() > 0;
  });
}

std::vector<std::int64_t> sizes_of(const box& part) {
  std::vector<std::int64_t> sizes(part.size());
  std::ranges::transform(part, sizes.begin(), &interval::size);
  return sizes;
}

/// The first that is cyclic, and has no full halo.
std::optional<std::size_t> dimension_with_gaps(const Layout& layout, const halos& widths) {
  for (std::size_t d = 0; d < widths.size(); ++d) {
    if (layout.axes[d].is_cyclic && !widths[d].is_full) {
      return d;
    }
  }
  return std::nullopt;
}

Bytes snapshot_of(const Array& array) {
  Bytes copy = allocate(array.storage.bytes);
  std::memcpy(copy.get(), array.bytes.get(), array.storage.bytes);
  return copy;
}

}  // namespace

Array& Array::of(const detail::untyped_array& handle) {
  if (!handle.state_) {
    throw error("a distributed array was used after it had been moved from");
  }
  return *handle.state_;
}

detail::untyped_array Array::over(Bytes memory, const layout& shape, std::size_t element_size) {
  const Layout& spread = Layout::of(shape);
  const halos none(spread.axes.size());
  const Storage stored(held_by(spread, none, spread.grid().own_node), order::row_major,
                       element_size);
  detail::untyped_array handle;
  handle.bytes_ = {memory.get(), stored.bytes};
  handle.state_ = std::make_shared<Array>(Array{shape, none, stored, std::move(memory)});
  return handle;
}

Region held_by(const Layout& layout, const halos& widths, int node) {
  Region held(widths.size());
  for (std::size_t d = 0; d < held.size() && node >= 0; ++d) {
    held[d] = layout.owned(node, d);
    const interval own = held[d].bounds();
    if (widths[d].is_full) {
      held[d] = index_set({0, layout.axes[d].extent});
    } else if (!layout.axes[d].is_cyclic && own.size() > 0) {
      held[d] = index_set({own.begin - widths[d].below, own.end + widths[d].above});
    }
  }
  return held;
}

}  // namespace heddle::arrays

namespace heddle::detail {

using arrays::Array;
using arrays::Exchange;

untyped_array::untyped_array(const heddle::layout& shape, const halos& widths, order storage,
                             element_type element, std::span<stored_axis> axes) {
  const arrays::Layout& spread = arrays::Layout::of(shape);
  if (axes.size() != spread.axes.size()) {
    throw error("an array of " + arrays::counted(axes.size(), "dimension") +
                " got a layout that has " + std::to_string(spread.axes.size()));
  }
  const halos all = arrays::checked_halos(spread, widths);
  const arrays::Storage stored(arrays::held_by(spread, all, spread.grid().own_node), storage,
                               element.size);
  state_ = std::make_shared<Array>(
      Array{shape, all, stored, arrays::allocate(stored.bytes, element.alignment)});
  bytes_ = {state_->bytes.get(), stored.bytes};
  has_no_gaps_ = !arrays::dimension_with_gaps(spread, all);
  std::ranges::copy(stored.axes, axes.begin());
}

const layout& untyped_array::layout() const { return Array::of(*this).shape; }

const halos& untyped_array::widths() const { return Array::of(*this).widths; }

transfer untyped_array::start_halo_exchange(const halos& part, corners which) const {
  Array& array = Array::of(*this);
  const arrays::Turn turn(array.spread().grid().context->has_mpi());
  auto routine = std::ranges::find_if(array.routines, [&](const Array::Routine& each) {
    return each.which == which && each.part == part;
  });
  if (routine == array.routines.end()) {
    const halos all = arrays::checked_halos(array.spread(), part);
    arrays::require_within(all, array.widths);
    const auto exchange = std::make_shared<Exchange>(
        array.spread().grid().context,
        arrays::plan_halos(array.spread(), array.storage, all, which), array.bytes, array.bytes);
    routine = array.routines.insert(routine, {part, which, exchange});
  }
  return routine->exchange->launch();
}

transfer untyped_array::start_copy(const box& from_part, const untyped_array& to,
                                   const box& to_part) const {
  const Array& source = Array::of(*this);
  const Array& target = Array::of(to);
  const std::shared_ptr<arrays::Context>& context = source.spread().grid().context;
  const arrays::Turn turn(context->has_mpi());
  if (target.spread().grid().context != context) {
    throw error(
        "two arrays whose grids come from different communicators cannot be redistributed; make "
        "one grid of all their ranks, and use its subset() or select()");
  }
  const box given = source.spread().checked(from_part);
  const box taken = target.spread().checked(to_part);
  const std::vector<std::int64_t> sizes = arrays::sizes_of(given);
  if (sizes != arrays::sizes_of(taken)) {
    throw error("cannot redistribute " + arrays::joined(sizes, " x ") + " elements to " +
                arrays::joined(arrays::sizes_of(taken), " x "));
  }
  if (std::ranges::count(sizes, 0) > 0) {
    return {};
  }
  std::vector<std::int64_t> shift(given.size());
  std::ranges::transform(taken, given, shift.begin(), std::minus{}, &interval::begin,
                         &interval::begin);
  const bool overwrites_itself = &source == &target && arrays::overlap(given, taken);
  const auto exchange = std::make_shared<Exchange>(
      context,
      arrays::plan_copy(arrays::spread_of(source.spread(), source.storage, given),
                        arrays::spread_of(target.spread(), target.storage, taken), shift),
      overwrites_itself ? arrays::snapshot_of(source) : source.bytes, target.bytes);
  return exchange->launch();
}

void untyped_array::require_held(std::span<const std::int64_t> index) const {
  const Array& array = Array::of(*this);
  const auto holds = [](const stored_axis& axis, std::int64_t at) {
    return axis.held.contains(at);
  };
  if (!std::ranges::equal(array.storage.axes, index, holds)) {
    throw error("rank " + arrays::text_of(array.spread().grid().context->rank()) +
                " does not hold the element (" + arrays::joined(index, ", ") + ") of an array of " +
                arrays::joined(array.spread().extents(), " x "));
  }
}

void untyped_array::check_for_gaps() const {
  const Array& array = Array::of(*this);
  if (const auto d = arrays::dimension_with_gaps(array.spread(), array.widths)) {
    throw error("an array has no view, since its dimension " + std::to_string(*d) +
                " is cyclic; index the array itself, or use local()");
  }
}

}  // namespace heddle::detail
