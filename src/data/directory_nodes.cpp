// The part of the directory that only a cluster uses.
#include <algorithm>

#include "data/directory.hpp"

namespace heddle::data {
namespace {

constexpr std::size_t weight_of_results = 3;

}  // namespace

std::size_t Directory::distance(const Footprint& footprint, Space space) {
  std::size_t total = 0;
  for (const Footprint::Frame& frame : footprint.frames) {
    std::size_t missing = space == host ? 0 : frame.read.size();
    for (const Copy* copy : index_.overlapping(frame.region)) {
      if (copy->space == space) {
        missing -= std::min(missing, (frame.read & copy->valid).size());
      } else if (space == host && router_.is_node(copy->space)) {
        missing += (frame.read & copy->dirty).size();
      }
    }
    total += frame.written.empty() ? missing : weight_of_results * missing;
  }
  return total;
}

Space Directory::nearest(const Footprint& footprint) {
  Space best = host;
  std::size_t least = distance(footprint, host);
  for (const Footprint::Frame& frame : footprint.frames) {
    if (least == 0) {
      break;
    }
    for (const Copy* copy : index_.overlapping(frame.region)) {
      if (router_.is_node(copy->space) && copy->space != best && !copy->dirty.empty()) {
        const std::size_t bytes = distance(footprint, copy->space);
        best = bytes < least ? copy->space : best;
        least = std::min(least, bytes);
      }
    }
  }
  return best;
}

std::optional<Space> Directory::home_of_result(const Footprint& footprint) {
  for (const Footprint::Operand& operand : footprint.operands) {
    const Footprint::Frame& frame = footprint.frames[operand.frame];
    const std::optional<Space> home = homes.home_of(frame.region);
    if (home && !frame.written.empty()) {
      return home;
    }
  }
  return std::nullopt;
}

void Directory::prefetch(const Footprint& footprint) {
  for (const Footprint::Frame& frame : footprint.frames) {
    for (Copy* copy : index_.overlapping(frame.region)) {
      if (router_.is_node(copy->space) && !(copy->is_home && homes.is_crowded())) {
        homes.visit(frame.region);
        router_.write_back(*copy, frame.read, nullptr);
      }
    }
  }
}

std::size_t Directory::room_for_homes(Space space) noexcept {
  return cache_of(space).limit() - cache_of(space).in_homes();
}

void Directory::add_piece(const Region& region, Space home) {
  Copy* const copy = home != host ? &cache_of(home).add_home(region) : nullptr;
  if (copy != nullptr) {
    copy->serial = ++copies_made_;
    index_.add(*copy);
  }
  homes.add(region, copy);
}

Prerequisites Directory::remove_piece(const Region& region) {
  if (Copy* home = homes.copy_of(region)) {
    cache_of(home->space).demote(*home);
  }
  homes.remove(region);
  Prerequisites awaited;
  for (const Copy* copy : index_.overlapping(region)) {
    for (const std::shared_ptr<Transfer>& transfer : copy->transfers) {
      awaited.outlast(transfer);
    }
  }
  supersede(region, ByteSet(region), nullptr);
  return awaited;
}

Prerequisites Directory::pin(std::span<const Access> accesses) {
  Prerequisites awaited;
  homes.pin(accesses, awaited);
  return awaited;
}

}  // namespace heddle::data
