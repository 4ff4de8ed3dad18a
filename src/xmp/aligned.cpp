// Aligned arrays, and their memory.
#include <heddle/dialects/xmp/xmp.h>

#include <algorithm>
#include <heddle/error.hpp>

#include "array/array.hpp"
#include "array/text.hpp"
#include "platform/address.hpp"
#include "xmp/objects.hpp"
#include "xmp/runtime.hpp"

namespace heddle::xmp {
namespace {

using arrays::text_of;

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

void Aligned::deallocate() {
  if (memory != nullptr && memory->window && !is_adopted) {
    memory->window->close();
  }
  memory.reset();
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

}  // namespace heddle::xmp

using namespace heddle::xmp;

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
    object.array->deallocate();
    allocate(object);
    return object.handle->storage;
  });
}

void xmp_free(xmp_desc_t array) {
  or_stop([&] { array_by_malloc(array).array->deallocate(); });
}

size_t heddle_xmp_bytes(const heddle_xmp_handle* array) {
  return or_stop([&] { return Aligned::of(array).stored().elements.bytes().size(); });
}

long heddle_xmp_extent(const heddle_xmp_handle* array, int dimension) {
  return or_stop([&] { return Aligned::of(array).stored().elements.layout().extent(dimension); });
}
