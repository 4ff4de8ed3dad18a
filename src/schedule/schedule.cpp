#include "schedule/schedule.hpp"

#include <algorithm>
#include <heddle/error.hpp>
#include <utility>

namespace heddle::schedules {
namespace {

constexpr int most_runs_in_tile = 64;
constexpr int largest_tile = 1 << 20;

void require_within(const std::string& what, const char* amount, int given, int least, int most) {
  if (given < least || given > most) {
    refuse(what, std::string(amount) + " is " + std::to_string(given) + ", and must be from " +
                     std::to_string(least) + " to " + std::to_string(most));
  }
}

void require_on_cpu(const std::string& what, const Loop& loop) {
  if (loop.place != processor::cpu) {
    refuse(what, "it is on a device, which runs each kernel whole");
  }
}

}  // namespace

void refuse(const std::string& what, const std::string& reason) {
  throw error("cannot " + what + ": " + reason);
}

Schedule::Schedule(Algorithm algorithm) : algorithm_(std::move(algorithm)), history_(1) {
  for (std::size_t call = 0; call < algorithm_.calls.size(); ++call) {
    history_.back().loops.push_back({.calls = {call}});
  }
}

std::size_t Schedule::loop_numbered(int number) const {
  const std::size_t count = current().loops.size();
  if (number < 0 || std::cmp_greater_equal(number, count)) {
    throw error("the schedule has no loop " + std::to_string(number) + "; its last is " +
                std::to_string(count - 1));
  }
  return static_cast<std::size_t>(number);
}

std::size_t Schedule::loop_with(std::string_view kernel) const {
  const auto has_it = [&](const Loop& loop) {
    return std::ranges::any_of(
        loop.calls, [&](std::size_t call) { return algorithm_.calls[call].kernel == kernel; });
  };
  const std::vector<Loop>& loops = current().loops;
  const auto count = std::ranges::count_if(loops, has_it);
  if (count == 0) {
    throw error("the schedule has no kernel \"" + std::string(kernel) + "\"");
  }
  if (count > 1) {
    throw error(std::to_string(count) + " of the schedule's loops have the kernel " +
                std::string(kernel) + "; give the number that view() shows");
  }
  return static_cast<std::size_t>(std::ranges::find_if(loops, has_it) - loops.begin());
}

std::string Schedule::kernels_of(const Loop& loop) const {
  std::string text;
  for (const std::size_t call : loop.calls) {
    text += (text.empty() ? "" : " + ") + algorithm_.calls[call].kernel;
  }
  return text;
}

Objection Schedule::between(const Loop& earlier, const Loop& later, const auto& rule) const {
  for (const std::size_t first : earlier.calls) {
    for (const std::size_t second : later.calls) {
      if (Objection found = rule(algorithm_, algorithm_.calls[first], algorithm_.calls[second])) {
        return found;
      }
    }
  }
  return std::nullopt;
}

void Schedule::require_any_order(const std::string& what, const Loop& loop) const {
  if (const Objection found = to_splitting(algorithm_, loop)) {
    refuse(what, *found);
  }
}

Loop& Schedule::changed(std::size_t loop) {
  history_.push_back(current());
  return history_.back().loops[loop];
}

/// It keeps the earlier loop's tiles, if that has any.
Loop Schedule::joined(Loop earlier, const Loop& later, bool may_overlap) const {
  const std::string what = "fuse " + kernels_of(earlier) + " with " + kernels_of(later);
  if (earlier.place != later.place) {
    refuse(what, "they are placed on different processors");
  }
  require_any_order(what, earlier);
  require_any_order(what, later);
  if (const Objection found = between(earlier, later, to_fusing)) {
    if (algorithm_.is_on_mesh() || earlier.place != processor::cpu) {
      refuse(what, *found);
    }
    if (!may_overlap) {
      refuse(what, *found + ". " + algorithm_.words.to_cross_stencils);
    }
    earlier.is_overlapped = true;
  }
  earlier.calls.insert(earlier.calls.end(), later.calls.begin(), later.calls.end());
  earlier.is_overlapped |= later.is_overlapped;
  earlier.is_coloured |= later.is_coloured;
  earlier.halo_depth = std::max(earlier.halo_depth, later.halo_depth);
  if (earlier.tile_x == 0) {
    earlier.tile_x = later.tile_x;
    earlier.tile_y = later.tile_y;
  }
  earlier.wording.has_bounds |= later.wording.has_bounds;
  earlier.wording.is_inlined |= later.wording.is_inlined;
  earlier.wording.drops_temporaries |= later.wording.drops_temporaries;
  earlier.wording.is_threaded |= later.wording.is_threaded;
  earlier.wording.is_threaded &= earlier.is_coloured || !writes_shared_dofs(algorithm_, earlier);
  return earlier;
}

void Schedule::fuse(std::size_t first, std::size_t last, bool may_overlap) {
  if (first >= last) {
    refuse("fuse loop " + std::to_string(first) + " with loop " + std::to_string(last),
           "the first must come before the second");
  }
  Loop fused = current().loops[first];
  for (std::size_t next = first + 1; next <= last; ++next) {
    fused = joined(std::move(fused), current().loops[next], may_overlap);
  }
  changed(first) = std::move(fused);
  std::vector<Loop>& loops = history_.back().loops;
  loops.erase(loops.begin() + static_cast<std::ptrdiff_t>(first) + 1,
              loops.begin() + static_cast<std::ptrdiff_t>(last) + 1);
}

void Schedule::reorder(std::size_t moved, std::size_t number) {
  Arrangement next = current();
  while (moved != number) {
    const std::size_t passed = moved < number ? moved + 1 : moved - 1;
    Loop& earlier = next.loops[std::min(moved, passed)];
    Loop& later = next.loops[std::max(moved, passed)];
    if (const Objection found = between(earlier, later, to_swapping)) {
      refuse("run " + kernels_of(later) + " before " + kernels_of(earlier), *found);
    }
    std::swap(earlier, later);
    moved = passed;
  }
  replace(std::move(next));
}

void Schedule::tile(std::size_t loop, int x, int y) {
  const std::string what = "tile " + kernels_of(current().loops[loop]);
  if (algorithm_.is_on_mesh()) {
    refuse(what, "a mesh's patches are fixed, since they set the order of its increments");
  }
  require_on_cpu(what, current().loops[loop]);
  require_any_order(what, current().loops[loop]);
  require_within(what, "the width", x, 1, largest_tile);
  require_within(what, "the height", y, 1, largest_tile);
  Loop& tiled = changed(loop);
  tiled.tile_x = (x + 15) / 16 * 16;
  tiled.tile_y = y;
}

void Schedule::tile_steps(int runs) {
  const std::string what = "tile over time steps";
  const std::vector<Loop>& loops = current().loops;
  require_within(what, "the number of runs", runs, 1, most_runs_in_tile);
  if (algorithm_.is_on_mesh()) {
    refuse(what, "only a staggered grid has tiles");
  }
  if (loops.size() > 1) {
    refuse(what, kernels_of(loops[0]) + " and " + kernels_of(loops[1]) +
                     " are in different loops; fuse all the loops first");
  }
  require_on_cpu(what, loops[0]);
  for (const Call& call : algorithm_.calls) {
    if (const auto found = std::ranges::find_if(call.accesses, &Access::reduces);
        found != call.accesses.end()) {
      refuse(what, call.kernel + " reduces into " + algorithm_.names[found->datum] +
                       ", which must be complete after each run");
    }
  }
  changed(0).is_overlapped = true;
  history_.back().runs_in_tile = runs;
}

void Schedule::colour(std::size_t loop) {
  const std::string what = "colour " + kernels_of(current().loops[loop]);
  if (!writes_shared_dofs(algorithm_, current().loops[loop])) {
    refuse(what, "it writes no shared dofs, so it needs no colours to use every worker");
  }
  require_any_order(what, current().loops[loop]);
  changed(loop).is_coloured = true;
}

void Schedule::thread(std::size_t loop) {
  const Loop& chosen = current().loops[loop];
  const std::string what = "run " + kernels_of(chosen) + " on threads";
  require_on_cpu(what, chosen);
  require_any_order(what, chosen);
  for (const std::size_t call : chosen.calls) {
    for (const Access& access : algorithm_.calls[call].accesses) {
      if (access.is_shared && access.writes() && !chosen.is_coloured) {
        refuse(what, algorithm_.calls[call].kernel + " changes " + algorithm_.names[access.datum] +
                         ", whose dofs several cells share; colour the loop first");
      }
    }
  }
  changed(loop).wording.is_threaded = true;
}

void Schedule::compute_in_halo(std::size_t loop, int depth) {
  const std::string what = "compute " + kernels_of(current().loops[loop]) + " in the halo";
  require_on_cpu(what, current().loops[loop]);
  require_within(what, "the depth", depth, 0, algorithm_.deepest_halo);
  changed(loop).halo_depth = depth;
}

void Schedule::place(std::size_t loop, processor kind) {
  const Loop& placed = current().loops[loop];
  const std::string what = "place " + kernels_of(placed) + " on a device";
  if (kind == processor::opencl) {
    refuse(what, "kernels are C++, which runs on CUDA and not on OpenCL");
  }
  if (kind == processor::cuda) {
    if (placed.is_overlapped || placed.tile_x > 0 || placed.halo_depth > 0) {
      refuse(what, "it has tiles or computes in the halo, and a device runs each kernel whole");
    }
    require_any_order(what, placed);
    for (const std::size_t call : placed.calls) {
      if (!algorithm_.calls[call].why_not_on_device.empty()) {
        refuse(what, algorithm_.calls[call].why_not_on_device);
      }
    }
  }
  Loop& moved = changed(loop);
  moved.place = kind;
  moved.wording.is_threaded &= kind == processor::cpu;
}

void Schedule::replace(Arrangement arrangement) { history_.push_back(std::move(arrangement)); }

void Schedule::undo() {
  if (history_.size() == 1) {
    refuse("undo", "the schedule is the plain one");
  }
  history_.pop_back();
}

}  // namespace heddle::schedules
