#include "data/copy_index.hpp"

#include <utility>

namespace heddle::data {
namespace {

constexpr std::size_t spare_entries = 256;

}  // namespace

void CopyIndex::add(Copy& copy) {
  entry_for(copy.region).copies.push_back(&copy);
  ++copy_count_;
}

void CopyIndex::remove(Copy& copy) {
  std::erase(by_region_.at(copy.region)->copies, &copy);
  --copy_count_;
}

std::vector<Copy*> CopyIndex::overlapping(const Region& region) {
  if (copy_count_ == 0) {
    return {};
  }
  const Entry& entry = entry_for(region);
  std::vector<Copy*> found = entry.copies;
  for (const Entry* neighbour : entry.neighbours) {
    found.insert(found.end(), neighbour->copies.begin(), neighbour->copies.end());
  }
  return found;
}

CopyIndex::Entry& CopyIndex::entry_for(const Region& region) {
  if (const auto known = by_region_.find(region); known != by_region_.end()) {
    return *known->second;
  }
  if (entries_.size() > (2 * copy_count_) + spare_entries) {
    drop_empty_entries();
  }
  std::vector<deps::RegionIndex::Id> near;
  geometry_.insert(region, static_cast<deps::RegionIndex::Id>(entries_.size()), near);
  Entry& entry = entries_.emplace_back(Entry{.region = region});
  by_region_.emplace(region, &entry);
  for (const deps::RegionIndex::Id id : near) {
    if (deps::overlap(entries_[id].region, region)) {
      entries_[id].neighbours.push_back(&entry);
      entry.neighbours.push_back(&entries_[id]);
    }
  }
  return entry;
}

void CopyIndex::drop_empty_entries() {
  std::deque<Entry> old = std::exchange(entries_, {});
  by_region_.clear();
  geometry_.clear();
  for (Entry& entry : old) {
    if (!entry.copies.empty()) {
      entry_for(entry.region).copies = std::move(entry.copies);
    }
  }
}

}  // namespace heddle::data
