#include "data/cache.hpp"

#include <iterator>

namespace heddle::data {

Copy& Cache::add(const Region& region) {
  void* const buffer = take_buffer(deps::size_of(region));
  Copy& copy = copies_.emplace_back(Copy{.region = region, .space = space_, .buffer = buffer});
  copy.place_in_cache = std::prev(copies_.end());
  in_copies_ += copy.size();
  return copy;
}

void Cache::remove(Copy& copy) {
  pool_.emplace(copy.size(), copy.buffer);
  in_pool_ += copy.size();
  in_copies_ -= copy.size();
  copies_.erase(copy.place_in_cache);
}

void* Cache::take_buffer(std::size_t bytes) {
  if (const auto spare = pool_.find(bytes); spare != pool_.end()) {
    in_pool_ -= bytes;
    return pool_.extract(spare).mapped();
  }
  shrink_pool_to(room() - bytes);
  try {
    return memory.allocate(bytes);
  } catch (...) {
    if (pool_.empty()) {
      throw;
    }
  }
  shrink_pool_to(0);  // Another process may have taken what the capacity counted on.
  return memory.allocate(bytes);
}

/// The largest go first, since a release can stall the device.
void Cache::shrink_pool_to(std::size_t bytes) noexcept {
  while (in_pool_ > bytes) {
    const auto largest = pool_.extract(std::prev(pool_.end()));
    memory.release(largest.mapped());
    in_pool_ -= largest.key();
  }
}

}  // namespace heddle::data
