#include <algorithm>
#include <array>

#include "schedule/model.hpp"

namespace heddle::schedules {
namespace {

void append(std::string& list, const std::string& entry) {
  list += (list.empty() ? "" : ", ") + entry;
}

std::string argument_text(const Algorithm& algorithm, const Access& access) {
  constexpr std::array modes{"", "write ", "update ", "increment ", "sum ", "minimum ", "maximum "};
  const Reach& around = access.around;
  const std::array depths{around.west,  around.east,  around.south,
                          around.north, around.below, around.above};
  std::string stencil;
  for (std::size_t way = 0; way < depths.size(); ++way) {
    if (depths.at(way) > 0) {
      stencil += (stencil.empty() ? "[" : " ") + ("WESNBA"[way] + std::to_string(depths.at(way)));
    }
  }
  return modes.at(static_cast<std::size_t>(access.how)) + algorithm.names[access.datum] + stencil +
         (stencil.empty() ? "" : "]");
}

std::string call_text(const Algorithm& algorithm, const Call& call) {
  std::string arguments;
  for (const Access& access : call.accesses) {
    append(arguments, argument_text(algorithm, access));
  }
  return call.kernel + "(" + arguments + ") over " + call.space;
}

std::string manner_of(const Algorithm& algorithm, const Loop& loop, int runs) {
  std::string manner;
  if (loop.tile_x > 0) {
    append(manner, "tiles of " + std::to_string(loop.tile_x) + " x " + std::to_string(loop.tile_y));
  }
  if (loop.is_overlapped) {
    append(manner, algorithm.words.across_stencils);
  }
  if (runs > 1) {
    append(manner, std::to_string(runs) + " steps at a time");
  }
  if (loop.halo_depth > 0) {
    append(manner, "in the halo to depth " + std::to_string(loop.halo_depth));
  }
  for (const auto& [is_so, text] : {std::pair(loop.wording.has_bounds, "explicit bounds"),
                                    {loop.wording.is_inlined, "inlined"},
                                    {loop.wording.drops_temporaries, "temporaries dropped"},
                                    {loop.wording.is_threaded, "OpenMP"}}) {
    if (is_so) {
      append(manner, text);
    }
  }
  if (loop.place == processor::cuda) {
    append(manner, std::string("on ") + algorithm.words.device);
  } else if (writes_shared_dofs(algorithm, loop)) {
    append(manner, loop.is_coloured ? "coloured" : "on one worker");
  }
  return manner.empty() ? "" : ": " + manner;
}

}  // namespace

std::string view(const Algorithm& algorithm, const Arrangement& arrangement) {
  std::string text;
  for (std::size_t number = 0; number < arrangement.loops.size(); ++number) {
    const Loop& loop = arrangement.loops[number];
    text += "loop " + std::to_string(number) +
            manner_of(algorithm, loop, arrangement.runs_in_tile) + "\n";
    for (const std::size_t call : loop.calls) {
      text += "  " + call_text(algorithm, algorithm.calls[call]) + "\n";
    }
  }
  return text;
}

}  // namespace heddle::schedules
