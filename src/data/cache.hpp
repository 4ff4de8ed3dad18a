#pragma once

#include <cstddef>
#include <list>
#include <map>

#include "data/copy.hpp"

namespace heddle::data {

/// One device's copies in order of use, and a pool of the buffers that earlier copies had.
///
/// A copy has a buffer of its own, so nothing fragments: a task fits if its sizes add up.
class Cache {
 public:
  Cache(Space space, Memory& its_memory) noexcept : memory(its_memory), space_(space) {}

  /// How much more the copies may take.
  [[nodiscard]] std::size_t room() const noexcept { return memory.capacity - in_copies_; }

  /// The least recently used comes first.
  [[nodiscard]] std::list<Copy>& copies() noexcept { return copies_; }

  /// Needs room. Throws if the device refuses.
  Copy& add(const Region& region);
  void remove(Copy& copy);
  void touch(Copy& copy) noexcept { copies_.splice(copies_.end(), copies_, copy.place_in_cache); }

  Memory& memory;

 private:
  void* take_buffer(std::size_t bytes);
  void shrink_pool_to(std::size_t bytes) noexcept;

  Space space_;
  std::list<Copy> copies_;
  std::multimap<std::size_t, void*> pool_;  // By size.
  std::size_t in_copies_ = 0;
  std::size_t in_pool_ = 0;  // With `in_copies_`, at most the capacity.
};

}  // namespace heddle::data
