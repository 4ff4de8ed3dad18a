#include "data/footprint.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace heddle::data {
namespace {

bool must_share(const Access& first, const Access& second) noexcept {
  const bool one_writes = writes(first.moves) || writes(second.moves);
  return first.bytes == second.bytes || (one_writes && deps::overlap(first.bytes, second.bytes));
}

/// For each of the accesses, which are in order of address, the first that shares its frame.
std::vector<std::size_t> find_leaders(std::span<const Access* const> sorted) {
  std::vector<std::size_t> leaders(sorted.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](std::size_t member) {
    while (leaders[member] != member) {
      member = leaders[member] = leaders[leaders[member]];
    }
    return member;
  };
  const auto unite = [&](std::size_t one, std::size_t other) {
    const std::size_t first = leader_of(one);
    const std::size_t second = leader_of(other);
    leaders[std::max(first, second)] = std::min(first, second);
  };
  std::map<std::uint8_t, std::size_t> first_in_bundle;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    const std::uintptr_t end = sorted[i]->bytes.base + deps::extent(sorted[i]->bytes);
    for (std::size_t j = i + 1; j < sorted.size() && sorted[j]->bytes.base < end; ++j) {
      if (must_share(*sorted[i], *sorted[j])) {
        unite(i, j);
      }
    }
    if (sorted[i]->bundle != 0) {
      unite(i, first_in_bundle.try_emplace(sorted[i]->bundle, i).first->second);
    }
  }
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    leaders[i] = leader_of(i);
  }
  return leaders;
}

void add_to_frame(Footprint::Frame& frame, const Access& access) {
  const bool keeps_gaps = access.bundle != 0 && access.bytes.lines > 1;
  if (frame.is_span || keeps_gaps || access.bytes != frame.region) {
    const std::size_t reach = access.bytes.base - frame.region.base + deps::extent(access.bytes);
    frame.region = {.base = frame.region.base,
                    .width = std::max(deps::extent(frame.region), reach)};
    frame.is_span = true;
  }
  if (reads(access.moves)) {
    frame.read |= ByteSet(access.bytes);
  }
  if (writes(access.moves)) {
    frame.written |= ByteSet(access.bytes);
  }
}

}  // namespace

Footprint::Footprint(std::span<const Access> accesses) : operands(accesses.size()) {
  std::vector<const Access*> sorted;
  sorted.reserve(accesses.size());
  for (const Access& access : accesses) {
    sorted.push_back(&access);
  }
  std::ranges::sort(sorted, {}, [](const Access* access) { return access->bytes.base; });
  const std::vector<std::size_t> leaders = find_leaders(sorted);
  const auto operand_of = [&](std::size_t position) -> Operand& {
    return operands[static_cast<std::size_t>(sorted[position] - accesses.data())];
  };

  for (std::size_t i = 0; i < sorted.size(); ++i) {
    if (leaders[i] == i) {
      operand_of(i).frame = frames.size();
      frames.push_back({.region = sorted[i]->bytes});
    }
    const std::size_t frame = operand_of(leaders[i]).frame;
    operand_of(i) = {.frame = frame, .offset = sorted[i]->bytes.base - frames[frame].region.base};
    add_to_frame(frames[frame], *sorted[i]);
  }
  for (const Frame& frame : frames) {
    bytes += deps::size_of(frame.region);
    largest_frame = std::max(largest_frame, deps::size_of(frame.region));
  }
}

}  // namespace heddle::data
