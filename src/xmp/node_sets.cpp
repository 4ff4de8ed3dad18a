#include "xmp/node_sets.hpp"

#include <algorithm>
#include <deque>
#include <heddle/error.hpp>

#include "array/text.hpp"
#include "xmp/objects.hpp"
#include "xmp/runtime.hpp"

namespace heddle::xmp {
namespace {

using arrays::Slice;
using arrays::text_of;

/// Most tasks never ask who else is in them.
struct TaskNodes {
  heddle_xmp_reference reference;
  std::optional<node_grid> nodes{};
};

std::deque<TaskNodes>& open_tasks() {
  static auto* const all = new std::deque<TaskNodes>;
  return *all;
}

heddle_xmp_subscript subscript_in(const heddle_xmp_reference& reference, std::size_t dimension) {
  constexpr int all = HEDDLE_XMP_RANGE | HEDDLE_XMP_FROM_START | HEDDLE_XMP_TO_END;
  return reference.count > 0 ? reference.subscripts[dimension] : heddle_xmp_subscript{all, 0, 0, 1};
}

std::int64_t lowest_in(const heddle_xmp_reference& reference, std::size_t dimension) {
  const Space& space = Space::of(reference.of);
  return space.is_nodes ? reference.first_node : space.lowest[dimension];
}

/// In the layout's indices.
Slice slice_in(const heddle_xmp_reference& reference, std::size_t dimension) {
  const Space& space = Space::of(reference.of);
  const std::int64_t lowest = lowest_in(reference, dimension);
  Slice slice = slice_of(subscript_in(reference, dimension), lowest,
                         space.spread().extent(static_cast<int>(dimension)), space.name);
  slice.first -= lowest;
  return slice;
}

bool meets(const index_set& owned, const Slice& slice) {
  if (slice.step == 1) {
    return owned.within({slice.first, slice.first + slice.count}).size() > 0;
  }
  for (std::int64_t at = 0; at < slice.count; ++at) {
    if (owned.contains(slice.first + (at * slice.step))) {
      return true;
    }
  }
  return false;
}

/// A whole dimension means all its nodes, even those that own none of it.
bool includes(const heddle_xmp_reference& reference, int node) {
  const arrays::Layout& layout = arrays::Layout::of(Space::of(reference.of).spread());
  for (std::size_t d = 0; d < layout.axes.size() && node >= 0; ++d) {
    if (subscript_in(reference, d).kind == HEDDLE_XMP_OWN) {
      const int own = layout.grid().own_node;
      if (own < 0 || layout.coordinate(node, d) != layout.coordinate(own, d)) {
        return false;
      }
    } else if (const Slice slice = slice_in(reference, d);
               (slice.is_dropped || slice.count < layout.axes[d].extent) &&
               !meets(layout.owned(node, d), slice)) {
      return false;
    }
  }
  return node >= 0;
}

bool includes_caller(const heddle_xmp_reference& reference) {
  return includes(reference, Space::of(reference.of).spread().grid().node());
}

/// The bounds stand in for what the subscript leaves out.
Slice range_between(const heddle_xmp_subscript& subscript, std::int64_t lowest,
                    std::int64_t highest) {
  const auto [kind, first, second, step] = subscript;
  const auto [start, end] = step > 0 ? std::pair(lowest, highest) : std::pair(highest, lowest);
  Slice slice{.first = (kind & HEDDLE_XMP_FROM_START) == 0 ? first : start, .step = step};
  const std::int64_t last = (kind & HEDDLE_XMP_TO_END) == 0 ? second : end;
  const bool has_length =
      (kind & (HEDDLE_XMP_BY_LENGTH | HEDDLE_XMP_TO_END)) == HEDDLE_XMP_BY_LENGTH;
  slice.count = std::max<std::int64_t>(has_length ? second : (last - slice.first + step) / step, 0);
  return slice;
}

}  // namespace

Slice slice_of(const heddle_xmp_subscript& subscript, std::int64_t lowest, std::int64_t extent,
               const std::string& what) {
  const std::int64_t highest = extent != HEDDLE_XMP_OPEN ? lowest + extent - 1 : INT64_MAX / 2;
  Slice slice{.first = subscript.first, .is_dropped = subscript.kind == HEDDLE_XMP_SINGLE};
  if (!slice.is_dropped) {
    if (subscript.step == 0) {
      throw error("a section of " + what + " has a step of 0");
    }
    if ((subscript.kind & HEDDLE_XMP_TO_END) != 0 && extent == HEDDLE_XMP_OPEN) {
      throw error("a section of " + what + " needs a length");
    }
    slice = range_between(subscript, lowest, highest);
  }
  const std::int64_t last = slice.first + ((slice.count - 1) * slice.step);
  if (slice.count > 0 &&
      (std::min(slice.first, last) < lowest || std::max(slice.first, last) > highest)) {
    throw error("the index " +
                text_of(slice.first < lowest || slice.first > highest ? slice.first : last) +
                " is outside " + what + ", which has " + text_of(lowest) +
                (extent != HEDDLE_XMP_OPEN ? " to " + text_of(highest) : " and up"));
  }
  return slice;
}

node_grid nodes_of(const heddle_xmp_reference& reference) {
  const node_grid& grid = Space::of(reference.of).spread().grid();
  std::vector<int> chosen;
  for (int node = 0; node < grid.size(); ++node) {
    if (includes(reference, node)) {
      chosen.push_back(node);
    }
  }
  if (chosen.empty()) {
    throw error("this part of " + Space::of(reference.of).name + " has no nodes");
  }
  return grid.select(chosen);
}

const node_grid& executing_nodes() {
  if (open_tasks().empty()) {
    return all_nodes();
  }
  TaskNodes& task = open_tasks().back();
  if (!task.nodes) {
    task.nodes = nodes_of(task.reference);
  }
  return *task.nodes;
}

std::optional<node_grid> party_for(const heddle_xmp_reference* on) {
  if (on == nullptr) {
    return executing_nodes();
  }
  if (!includes_caller(*on)) {
    return std::nullopt;
  }
  node_grid party = nodes_of(*on);
  const arrays::Grid& executing = arrays::Grid::of(executing_nodes());
  for (const int rank : arrays::Grid::of(party).ranks) {
    if (executing.node_of(rank) < 0) {
      throw error("it needs rank " + text_of(rank) + ", which an enclosing task has left out");
    }
  }
  return party;
}

}  // namespace heddle::xmp

using namespace heddle::xmp;

int heddle_xmp_is_among(const heddle_xmp_reference* nodes) {
  return or_stop([&] { return int{includes_caller(*nodes)}; });
}

int heddle_xmp_begin_task(const heddle_xmp_reference* nodes) {
  if (heddle_xmp_is_among(nodes) == 0) {
    return 0;
  }
  open_tasks().push_back({*nodes});
  return 1;
}

void heddle_xmp_end_task(const int* has_begun) {
  if (*has_begun != 0) {
    open_tasks().pop_back();
  }
}

heddle_xmp_owned heddle_xmp_own(const heddle_xmp_handle* space, int dimension, long offset) {
  return or_stop([&] {
    const Space& over = Space::of(space);
    const long shift = over.lowest[static_cast<std::size_t>(dimension)] - offset;
    const auto [begin, end] = over.spread().owned(dimension).shifted(shift).bounds();
    const long highest = shift + over.spread().extent(dimension) - 1;
    return heddle_xmp_owned{begin, end, begin, end, shift, highest, over.runs(dimension, shift)};
  });
}

void heddle_xmp_check_loop(long lowest, long highest, long first, long bound, long step) {
  or_stop([&] {
    const heddle_xmp_subscript values{HEDDLE_XMP_RANGE, first, step > 0 ? bound - 1 : bound + 1,
                                      step};
    if (step == 0) {
      throw heddle::error("the loop has a step of 0");
    }
    static_cast<void>(slice_of(values, lowest, highest - lowest + 1, "the loop's template"));
  });
}

heddle_xmp_slice heddle_xmp_slice_of(const heddle_xmp_reference* on, int dimension) {
  return or_stop([&] {
    const auto d = static_cast<std::size_t>(dimension);
    const Slice slice = slice_in(*on, d);
    return heddle_xmp_slice{slice.first + Space::of(on->of).lowest[d], slice.count, slice.step};
  });
}

heddle_xmp_slice heddle_xmp_slice_in(long extent, heddle_xmp_subscript subscript,
                                     const heddle_xmp_slice* like) {
  return or_stop([&] {
    const Slice slice = slice_of(subscript, 0, extent, "an array");
    if (slice.count != like->count) {
      throw heddle::error("a section has " + text_of(slice.count) +
                          " elements, where the `on` clause has " + text_of(like->count));
    }
    return heddle_xmp_slice{slice.first, slice.count, slice.step};
  });
}
