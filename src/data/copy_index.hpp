#pragma once

#include <cstddef>
#include <deque>
#include <unordered_map>
#include <vector>

#include "data/copy.hpp"
#include "deps/region_index.hpp"

namespace heddle::data {

/// Finds the copies that overlap a region. One seen before takes a hash lookup.
class CopyIndex {
 public:
  void add(Copy& copy);
  void remove(Copy& copy);

  /// On every device. The result stays as it is when the index changes.
  [[nodiscard]] std::vector<Copy*> overlapping(const Region& region);

 private:
  struct Entry {
    Region region;
    std::vector<Copy*> copies{};
    std::vector<const Entry*> neighbours{};
  };

  Entry& entry_for(const Region& region);
  void drop_empty_entries();

  std::deque<Entry> entries_;  // By their id in `geometry_`, which cannot forget just one.
  std::unordered_map<Region, Entry*, deps::RegionHash> by_region_;
  deps::RegionIndex geometry_;
  std::size_t copy_count_ = 0;
};

}  // namespace heddle::data
