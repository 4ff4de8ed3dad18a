// Node arrays and templates.
#include <algorithm>
#include <heddle/error.hpp>
#include <span>

#include "array/array.hpp"
#include "array/text.hpp"
#include "xmp/node_sets.hpp"
#include "xmp/objects.hpp"
#include "xmp/runtime.hpp"

namespace heddle::xmp {
namespace {

using arrays::text_of;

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
