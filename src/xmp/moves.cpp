// reflect and gmove.
#include <algorithm>
#include <heddle/error.hpp>
#include <map>
#include <span>

#include "xmp/node_sets.hpp"
#include "xmp/objects.hpp"
#include "xmp/runtime.hpp"

namespace heddle::xmp {
namespace {

std::multimap<long, transfer>& on_their_way() {
  static auto* const all = new std::multimap<long, transfer>;
  return *all;
}

halos part_of(const Aligned& array, const heddle_xmp_width* widths) {
  halos part = array.widths;
  for (std::size_t d = 0; d < part.size() && widths != nullptr; ++d) {
    part[d] = halo(widths[d].below, widths[d].above);
    part[d].is_periodic = widths[d].is_periodic != 0;
  }
  return part;
}

/// An exchange with a node that is elsewhere would never end.
void require_all_executing(const Aligned& array) {
  const arrays::Grid& executing = arrays::Grid::of(executing_nodes());
  if (executing.size() == 1 && array.space->grid->size() > 1) {
    throw error("the shadow of " + array.name + " is on nodes that an enclosing task has left out");
  }
}

arrays::Section section_of(const heddle_xmp_section& given) {
  arrays::Section section{.element_size = given.element_size};
  std::string name = "an array";
  if (given.array != nullptr) {
    section.array = &Aligned::of(given.array).stored().elements;
    name = Aligned::of(given.array).name;
  }
  section.data = static_cast<std::byte*>(const_cast<void*>(given.data));
  for (int d = 0; d < given.count; ++d) {
    const long extent =
        section.array != nullptr ? section.array->layout().extent(d) : given.extents[d];
    const arrays::Slice slice = slice_of(given.subscripts[d], 0, extent, name);
    const long reach = std::max(slice.first, slice.first + ((slice.count - 1) * slice.step)) + 1;
    section.slices.push_back(slice);
    section.extents.push_back(extent != HEDDLE_XMP_OPEN ? extent : reach);
  }
  return section;
}

const arrays::Window& window_on(const heddle_xmp_handle* handle) {
  const Aligned& array = Aligned::of(handle);
  if (!array.stored().window) {
    throw error("a one-sided gmove cannot reach the parameter " + array.name +
                ", unless another names its argument");
  }
  return *array.stored().window;
}

}  // namespace

void finish_asynchronous_work() {
  for (auto& [number, moving] : std::exchange(on_their_way(), {})) {
    moving.wait();
  }
}

}  // namespace heddle::xmp

using namespace heddle::xmp;

void heddle_xmp_reflect(const heddle_xmp_handle* array, const heddle_xmp_width* widths,
                        int is_orthogonal, const long* async) {
  or_stop([&] {
    const Aligned& aligned = Aligned::of(array);
    require_all_executing(aligned);
    const auto which = is_orthogonal != 0 ? heddle::corners::skipped : heddle::corners::filled;
    heddle::transfer moving =
        aligned.stored().elements.start_halo_exchange(part_of(aligned, widths), which);
    if (async != nullptr) {
      on_their_way().emplace(*async, std::move(moving));
    } else {
      moving.wait();
    }
  });
}

void heddle_xmp_wait_async(long async) {
  or_stop([&] {
    while (auto found = on_their_way().extract(async)) {
      found.mapped().wait();
    }
  });
}

void heddle_xmp_gmove(int way, const heddle_xmp_section* to, const heddle_xmp_section* from) {
  or_stop([&] {
    const heddle::arrays::Section target = section_of(*to);
    const heddle::arrays::Section source = section_of(*from);
    if (way == HEDDLE_XMP_GET && from->array != nullptr) {
      window_on(from->array).get(source, target);
    } else if (way == HEDDLE_XMP_PUT && to->array != nullptr) {
      window_on(to->array).put(source, target, executing_nodes());
    } else {
      copy_section(source, target, executing_nodes());
    }
  });
}

void* heddle_xmp_scratch(size_t bytes) {
  return or_stop([&] {
    void* const room = std::malloc(std::max<size_t>(bytes, 1));
    if (room == nullptr) {
      throw heddle::error("there is no memory for the results of an array directive");
    }
    return room;
  });
}
