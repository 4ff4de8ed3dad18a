#include "schedule/dependences.hpp"

#include <algorithm>
#include <array>

namespace heddle::schedules {
namespace {

std::string doing(const Algorithm& algorithm, const Call& call, const Access& access) {
  constexpr std::array verbs{"reads",     "writes",       "updates",     "increments",
                             "sums into", "reduces into", "reduces into"};
  const char* const where = access.around != Reach{} ? " at its neighbours" : "";
  return call.kernel + " " + verbs.at(static_cast<std::size_t>(access.how)) + " " +
         algorithm.names[access.datum] + where;
}

bool conflict(const Access& first, const Access& second) {
  return first.datum == second.datum && (first.writes() || second.writes());
}

/// Describes the first conflict between the two calls that `matters` accepts.
Objection find_conflict(const Algorithm& algorithm, const Call& earlier, const Call& later,
                        const auto& matters) {
  for (const Access& first : earlier.accesses) {
    for (const Access& second : later.accesses) {
      if (conflict(first, second) && matters(first, second)) {
        return doing(algorithm, earlier, first) + ", and then " + doing(algorithm, later, second);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

bool writes_shared_dofs(const Algorithm& algorithm, const Loop& loop) {
  return std::ranges::any_of(loop.calls, [&](std::size_t call) {
    return std::ranges::any_of(algorithm.calls[call].accesses,
                               [](const Access& each) { return each.is_shared && each.writes(); });
  });
}

/// Two increments conflict too, since their order decides the rounding.
Objection to_swapping(const Algorithm& algorithm, const Call& earlier, const Call& later) {
  if (earlier.has_effects || later.has_effects) {
    return (earlier.has_effects ? earlier : later).why_ordered;
  }
  return find_conflict(algorithm, earlier, later,
                       [](const Access&, const Access&) { return true; });
}

Objection to_splitting(const Algorithm& algorithm, const Loop& loop) {
  for (const std::size_t call : loop.calls) {
    if (!algorithm.calls[call].why_ordered.empty()) {
      return algorithm.calls[call].why_ordered;
    }
  }
  return std::nullopt;
}

int distance_between(const Call& earlier, const Call& later) {
  int farthest = -1;
  for (const Access& first : earlier.accesses) {
    for (const Access& second : later.accesses) {
      if (conflict(first, second)) {
        farthest = std::max(farthest, depth_of(first.around | second.around));
      }
    }
  }
  return farthest;
}

Objection to_fusing(const Algorithm& algorithm, const Call& earlier, const Call& later) {
  if (algorithm.is_on_mesh() && earlier.space != later.space) {
    return earlier.kernel + " runs over " + earlier.space + ", and " + later.kernel + " over " +
           later.space;
  }
  const auto needs_other_items = [](const Access& first, const Access& second) {
    return is_horizontal(first.around | second.around) || first.reduces() != second.reduces();
  };
  if (Objection found = find_conflict(algorithm, earlier, later, needs_other_items)) {
    return found;
  }
  const auto is_shared = [](const Access& first, const Access& second) {
    return first.is_shared || second.is_shared;
  };
  const Objection found = find_conflict(algorithm, earlier, later, is_shared);
  return found ? Objection(*found + ", whose dofs several " + earlier.space + " share") : found;
}

}  // namespace heddle::schedules
