#include "xmp/objects.hpp"

#include <heddle/dialects/xmp/xmp.h>

#include <algorithm>
#include <cstring>
#include <heddle/error.hpp>
#include <list>
#include <span>

#include "array/array.hpp"
#include "array/text.hpp"
#include "platform/address.hpp"
#include "xmp/node_sets.hpp"
#include "xmp/runtime.hpp"

namespace heddle::xmp {
namespace {

using arrays::text_of;

/// Oldest first, which is the same order on every node.
std::list<heddle_xmp_object>& objects() {
  static auto* const all = new std::list<heddle_xmp_object>;
  return *all;
}

heddle_xmp_object& object_of(const heddle_xmp_handle* handle) {
  if (handle->descriptor == nullptr) {
    static_cast<void>(all_nodes());
    throw error("a name is used before the directive that declares it has run");
  }
  return *handle->descriptor;
}

void declare(heddle_xmp_handle* handle, Space space) {
  heddle_xmp_release(handle);
  handle->descriptor = &objects().emplace_back(handle, std::make_shared<Space>(std::move(space)));
}

template <class T>
std::span<const T> list_of(const T* first, auto count) {
  return {first, static_cast<std::size_t>(count)};
}

node_grid shaped(const node_grid& among, const char* name, std::span<const long> extents) {
  integers shape;
  long fixed = 1;
  for (const long extent : extents) {
    if (extent != HEDDLE_XMP_OPEN && (extent < 1 || extent > among.size())) {
      fixed = among.size() + 1L;
    }
    shape.emplace_back(extent == HEDDLE_XMP_OPEN ? node_grid::any : extent);
    fixed *= fixed <= among.size() ? std::max(extent, 1L) : 1;
  }
  const bool is_open = std::ranges::count(extents, HEDDLE_XMP_OPEN) > 0;
  if (is_open ? among.size() % fixed != 0 : among.size() != fixed) {
    std::string written;
    for (const long extent : extents) {
      written += "[" + (extent == HEDDLE_XMP_OPEN ? "*" : text_of(extent)) + "]";
    }
    throw error("the nodes " + (name + written) + " cannot be made of " +
                arrays::counted(among.size(), "rank"));
  }
  return among.reshaped(shape);
}

integers sizes_of(const heddle_xmp_format& format, int nodes) {
  integers sizes;
  for (int node = 0; node < nodes; ++node) {
    const bool is_long = format.size_bytes == sizeof(long);
    sizes.emplace_back(is_long ? static_cast<const long*>(format.sizes)[node]
                               : static_cast<const int*>(format.sizes)[node]);
  }
  return sizes;
}

void set_rules(Space& space, const heddle_xmp_format* formats) {
  space.rules.clear();
  std::size_t next = 0;
  for (const heddle_xmp_format& format : list_of(formats, space.lowest.size())) {
    if (format.kind == HEDDLE_XMP_WHOLE) {
      space.rules.push_back(whole());
      continue;
    }
    const int nodes = space.grid->shape()[next++];
    if (format.kind == HEDDLE_XMP_GBLOCK) {
      space.rules.push_back(gblock(format.sizes != nullptr ? sizes_of(format, nodes) : integers{}));
    } else if (format.kind == HEDDLE_XMP_CYCLIC) {
      space.rules.push_back(cyclic(format.width));
    } else {
      space.rules.push_back(format.width == HEDDLE_XMP_OPEN ? block() : block(format.width));
    }
  }
}

void set_bounds(Space& space, const long* bounds) {
  space.extents.clear();
  for (std::size_t d = 0; d < space.lowest.size(); ++d) {
    space.lowest[d] = bounds[2 * d];
    space.extents.emplace_back(bounds[(2 * d) + 1] - bounds[2 * d] + 1);
  }
}

void distribute_if_complete(Space& space) {
  const auto lacks_sizes = [](const distribution& rule) {
    return rule.kind == distribution::rule::gblock && rule.sizes.empty();
  };
  if (space.grid && !space.extents.empty() && std::ranges::none_of(space.rules, lacks_sizes)) {
    space.distributed = layout(*space.grid, space.extents, space.rules);
  }
}

layout layout_of(const Aligned& array) {
  const Space& space = *array.space;
  integers extents;
  std::vector<alignment> ties;
  for (const auto [extent, dimension, offset] : array.ties) {
    extents.emplace_back(extent);
    ties.emplace_back();
    if (dimension < 0) {
      continue;
    }
    const std::int64_t lowest = space.lowest[static_cast<std::size_t>(dimension)];
    const std::int64_t highest = lowest + space.spread().extent(dimension) - 1;
    if (offset < lowest || offset + extent - 1 > highest) {
      throw error("the array " + array.name + " is aligned with the indices " + text_of(offset) +
                  " to " + text_of(offset + extent - 1) + " of " + space.name + ", which has " +
                  text_of(lowest) + " to " + text_of(highest) +
                  (lowest == 1 ? "; t(N) starts at 1, and t(0:N-1) or t[N] at 0" : ""));
    }
    ties.back() = {dimension, offset - lowest};
  }
  return space.spread().aligned(extents, ties);
}

bool has_gaps(const Aligned& array, std::size_t d) {
  const int dimension = array.ties[d].dimension;
  return dimension >= 0 && !array.widths[d].is_full &&
         array.space->rules[static_cast<std::size_t>(dimension)].kind == distribution::rule::cyclic;
}

void publish(const Aligned& array, heddle_xmp_handle& handle) {
  const Stored& stored = array.stored();
  handle.storage = stored.elements.bytes().data();
  std::int64_t before_storage = 0;
  for (std::size_t d = 0; d < array.ties.size(); ++d) {
    const auto& [held, stride] = stored.axes[d];
    handle.extent[d] = std::max<std::int64_t>(held.size(), 1);
    if (!has_gaps(array, d)) {
      before_storage += held.bounds().begin * stride;
      continue;
    }
    const auto [extent, dimension, offset] = array.ties[d];
    const std::int64_t lowest = array.space->lowest[static_cast<std::size_t>(dimension)];
    handle.axis[d] = array.space->runs(dimension, lowest - offset);
    handle.axis[d].skipped = held.size() > 0 ? heddle_xmp_position(&handle.axis[d], held[0]) : 0;
  }
  handle.origin =
      platform::pointer_to(platform::address_of(handle.storage) -
                           (static_cast<std::size_t>(before_storage) * array.element_size));
}

std::shared_ptr<Stored> borrow(Aligned& array, arrays::Bytes loan) {
  const auto lent = arrays::Array::over(std::move(loan), layout_of(array), array.element_size);
  if (array.widths == lent.widths()) {
    return std::make_shared<Stored>(lent);
  }
  auto copy = std::make_shared<Stored>(lent.layout(), array.widths, array.element_size);
  lent.start_copy({}, copy->elements, {}).wait();
  array.loan = lent;
  return copy;
}

void allocate(heddle_xmp_object& object, arrays::Bytes loan = nullptr) {
  Aligned& array = *object.array;
  if (array.memory != nullptr) {
    return;
  }
  array.memory = loan != nullptr
                     ? borrow(array, std::move(loan))
                     : std::make_shared<Stored>(layout_of(array), array.widths, array.element_size);
  if ((array.flags & HEDDLE_XMP_ONE_SIDED) != 0) {
    array.memory->window.emplace(array.memory->elements);
  }
  publish(array, *object.handle);
}

void deallocate(Aligned& array) {
  if (array.memory != nullptr && array.memory->window && !array.is_adopted) {
    array.memory->window->close();
  }
  array.memory.reset();
}

bool agrees(const Aligned& parameter, const Aligned& argument) {
  const layout expected = layout_of(parameter);
  const layout& actual = argument.stored().elements.layout();
  for (std::size_t d = 0; d < parameter.ties.size(); ++d) {
    const index_set one = expected.owned(static_cast<int>(d));
    const index_set other = actual.owned(static_cast<int>(d));
    const bool starts_alike = one.size() == 0 || (other.size() > 0 && one[0] == other[0]);
    const halo& wanted = parameter.widths[d];
    const halo& given = argument.widths[d];
    const bool has_shadow = given.is_full || (!wanted.is_full && wanted.below <= given.below &&
                                              wanted.above <= given.above);
    if (one.size() != other.size() || one.period() != other.period() || !starts_alike ||
        !has_shadow || has_gaps(parameter, d) != has_gaps(argument, d)) {
      return false;
    }
  }
  return true;
}

void adopt(heddle_xmp_object& object, const void* storage) {
  Aligned& parameter = *object.array;
  const auto owner = std::ranges::find_if(objects(), [&](const heddle_xmp_object& other) {
    return other.array && other.array->memory != nullptr && other.handle->storage == storage;
  });
  if (owner == objects().end()) {
    throw error("the parameter " + parameter.name +
                " is aligned, so its argument must be a whole aligned array");
  }
  const Aligned& argument = *owner->array;
  const bool is_alike = argument.ties.size() == parameter.ties.size() &&
                        argument.element_size == parameter.element_size;
  if (is_alike && parameter.ties.front().extent == HEDDLE_XMP_OPEN) {
    parameter.ties.front().extent = argument.ties.front().extent;
  }
  if (!is_alike || !agrees(parameter, argument)) {
    throw error("the parameter " + parameter.name + " has another shape, distribution or shadow " +
                "than its argument " + argument.name);
  }
  parameter.memory = argument.memory;
  parameter.is_adopted = true;
  publish(parameter, *object.handle);
}

heddle_xmp_object& array_by_malloc(xmp_desc_t descriptor) {
  if (descriptor == nullptr || !descriptor->array ||
      (descriptor->array->flags & HEDDLE_XMP_BY_MALLOC) == 0) {
    throw error("xmp_malloc and xmp_free need the descriptor of an aligned pointer");
  }
  return *descriptor;
}

}  // namespace

Space& Space::of(const heddle_xmp_handle* handle) { return *object_of(handle).space; }

const layout& Space::spread() const {
  if (!distributed) {
    throw error("the template " + name + " is used before its " +
                (grid ? "template_fix" : "distribute") + " directive");
  }
  return *distributed;
}

heddle_xmp_axis Space::runs(int dimension, std::int64_t shift) const {
  const arrays::Layout& state = arrays::Layout::of(spread());
  const arrays::Axis& axis = state.axes[static_cast<std::size_t>(dimension)];
  if (axis.period == 0 || state.grid().own_node < 0) {
    return {};
  }
  const int coordinate = state.grid().coordinate(state.grid().own_node, *axis.grid_dimension);
  return {(coordinate * axis.run_width) - axis.period + shift, axis.run_width, axis.period, 0};
}

Stored::Stored(const layout& shape, const halos& widths, std::size_t element_size)
    : axes(widths.size()),
      elements(shape, widths, order::row_major, {element_size, alignof(std::max_align_t)}, axes) {}

Stored::Stored(const detail::untyped_array& lent) : elements(lent) {
  for (int d = 0; d < lent.layout().dimensions(); ++d) {
    const index_set owned = lent.layout().owned(d);
    for (detail::stored_axis& outer : axes) {
      outer.stride *= owned.size();
    }
    axes.push_back({owned, 1});
  }
}

Aligned& Aligned::of(const heddle_xmp_handle* handle) { return *object_of(handle).array; }

Stored& Aligned::stored() const {
  if (memory == nullptr) {
    throw error("the array " + name + " is used before its xmp_malloc");
  }
  return *memory;
}

void allocate_declared_arrays(Loans loans) {
  for (heddle_xmp_object& object : objects()) {
    if (object.array && (object.array->flags & HEDDLE_XMP_BY_MALLOC) == 0) {
      allocate(object, std::move(loans[object.array->name]));
    }
  }
}

void repay_loans() {
  for (const heddle_xmp_object& object : objects()) {
    if (object.array && object.array->loan) {
      object.array->stored().elements.start_copy({}, *object.array->loan, {}).wait();
    }
  }
}

void release_all_objects() {
  while (!objects().empty()) {
    heddle_xmp_release(objects().back().handle);
  }
}

}  // namespace heddle::xmp

using namespace heddle::xmp;

void heddle_xmp_nodes(heddle_xmp_handle* nodes, const char* name, int count, const long* extents,
                      const heddle_xmp_reference* among) {
  or_stop([&] {
    const heddle::node_grid chosen = among == nullptr       ? all_nodes()
                                     : among->of == nullptr ? executing_nodes()
                                                            : nodes_of(*among);
    const heddle::node_grid grid = shaped(chosen, name, list_of(extents, count));
    const auto dimensions = static_cast<std::size_t>(count);
    Space space{.name = name,
                .is_nodes = true,
                .lowest = std::vector<std::int64_t>(dimensions),
                .extents = grid.shape(),
                .rules = std::vector(dimensions, heddle::block()),
                .grid = grid};
    distribute_if_complete(space);
    declare(nodes, std::move(space));
  });
}

void heddle_xmp_template(heddle_xmp_handle* space, const char* name, int count,
                         const long* bounds) {
  or_stop([&] {
    Space made{.name = name, .lowest = std::vector<std::int64_t>(static_cast<std::size_t>(count))};
    if (bounds != nullptr) {
      set_bounds(made, bounds);
    }
    declare(space, std::move(made));
  });
}

void heddle_xmp_distribute(heddle_xmp_handle* space, const heddle_xmp_format* formats,
                           const heddle_xmp_handle* nodes) {
  or_stop([&] {
    Space::of(space).grid = Space::of(nodes).grid;
    set_rules(Space::of(space), formats);
    distribute_if_complete(Space::of(space));
  });
}

void heddle_xmp_template_fix(heddle_xmp_handle* space, const long* bounds,
                             const heddle_xmp_format* formats) {
  or_stop([&] {
    Space& fixed = Space::of(space);
    if (fixed.distributed) {
      throw heddle::error("the template " + fixed.name + " is already fixed");
    }
    if (bounds != nullptr) {
      set_bounds(fixed, bounds);
    }
    if (formats != nullptr) {
      set_rules(fixed, formats);
    }
    distribute_if_complete(fixed);
    if (!fixed.distributed) {
      throw heddle::error("template_fix leaves the bounds or the gblock sizes of " + fixed.name +
                          " open");
    }
  });
}

/// Each file that declares an array repeats its directives.
void heddle_xmp_align(heddle_xmp_handle* array, const char* name, size_t element_size, int flags,
                      int count, const heddle_xmp_tie* ties, const heddle_xmp_handle* space) {
  or_stop([&] {
    if (array->descriptor == nullptr) {
      Aligned made{.name = name,
                   .space = object_of(space).space,
                   .element_size = element_size,
                   .flags = 0,
                   .ties = {ties, ties + count},
                   .widths = heddle::halos(static_cast<std::size_t>(count))};
      if ((flags & HEDDLE_XMP_BY_MALLOC) == 0 && ties->extent != HEDDLE_XMP_OPEN) {
        static_cast<void>(layout_of(made));  // So that an error has this directive's place.
      }
      array->descriptor = &objects().emplace_back(array, nullptr, std::move(made));
    }
    Aligned& known = Aligned::of(array);
    known.flags |= flags;
    known.ties.front().extent = std::max(known.ties.front().extent, ties->extent);
  });
}

void heddle_xmp_shadow(heddle_xmp_handle* array, const heddle_xmp_width* widths) {
  or_stop([&] {
    for (heddle::halo& width : Aligned::of(array).widths) {
      const auto [below, above, is_periodic] = *widths++;
      const bool is_full = below == HEDDLE_XMP_OPEN && above == HEDDLE_XMP_OPEN;
      width = is_full ? heddle::halo::full() : heddle::halo(below, above);
    }
  });
}

void heddle_xmp_allocate(heddle_xmp_handle* array) {
  or_stop([&] { allocate(object_of(array)); });
}

void heddle_xmp_adopt(heddle_xmp_handle* array, const void* storage) {
  or_stop([&] { adopt(object_of(array), storage); });
}

void* heddle_xmp_malloc(xmp_desc_t array, int count, const long* extents) {
  return or_stop([&] {
    heddle_xmp_object& object = array_by_malloc(array);
    std::vector<heddle_xmp_tie>& ties = object.array->ties;
    if (count > std::ssize(ties)) {
      throw heddle::error("xmp_malloc has more extents than the array " + object.array->name);
    }
    for (std::size_t d = 0; std::cmp_less(d, count); ++d) {
      ties[d].extent = extents[d];
    }
    deallocate(*object.array);
    allocate(object);
    return object.handle->storage;
  });
}

void xmp_free(xmp_desc_t array) {
  or_stop([&] { deallocate(*array_by_malloc(array).array); });
}

void heddle_xmp_release(heddle_xmp_handle* handle) {
  if (handle->descriptor == nullptr) {
    return;
  }
  if (handle->descriptor->array) {
    or_stop([&] { deallocate(*handle->descriptor->array); });
  }
  objects().remove_if([&](const heddle_xmp_object& one) { return one.handle == handle; });
  *handle = {};
}

size_t heddle_xmp_bytes(const heddle_xmp_handle* array) {
  return or_stop([&] { return Aligned::of(array).stored().elements.bytes().size(); });
}

long heddle_xmp_extent(const heddle_xmp_handle* array, int dimension) {
  return or_stop([&] { return Aligned::of(array).stored().elements.layout().extent(dimension); });
}
