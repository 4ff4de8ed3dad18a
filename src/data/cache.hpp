#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>

#include "data/copy.hpp"

namespace heddle::data {

/// One device's copies in order of use, and a pool of the buffers that earlier copies had.
///
/// A copy has a buffer of its own, so nothing fragments: a task fits if its sizes add up.
class Cache {
 public:
  Cache(Space space, Memory& memory) noexcept
      : memory_(memory), space_(space), limit_(memory.capacity) {}

  [[nodiscard]] std::list<Copy>& copies() noexcept { return copies_; }
  [[nodiscard]] std::size_t held() const noexcept { return in_copies_; }
  /// The capacity, unless the device has shown that it has less.
  [[nodiscard]] std::size_t limit() const noexcept { return limit_; }
  /// After a refusal: other processes, or the driver's rounding, have taken the rest. It lasts
  /// until the cache is empty.
  void lower_limit() noexcept { limit_ = in_copies_ - (in_copies_ / 16); }

  /// Of what it holds, the pieces that live here.
  [[nodiscard]] std::size_t in_homes() const noexcept { return in_homes_; }
  /// Its buffer is new, and a node's new buffers are zero.
  Copy& add_home(const Region& region);
  void demote(Copy& home) noexcept;
  void empty_pool() noexcept { shrink_pool_to(0); }

  /// Throws if the device refuses.
  Copy& add(const Region& region);
  void remove(Copy& copy);
  void touch(Copy& copy);

  /// Whenever a copy may have become idle or clean.
  void shelve(Copy& copy);
  /// The least recently used of the idle copies that are clean, or dirty. Null if there is none.
  [[nodiscard]] Copy* oldest(Shelf shelf);
  /// The size of the dirty copies that no task holds, and that are on their way home.
  [[nodiscard]] std::size_t leaving() const noexcept { return leaving_; }

 private:
  void move_to(Shelf shelf, Copy& copy);
  void* take_buffer(std::size_t bytes);
  void shrink_pool_to(std::size_t bytes) noexcept;

  Memory& memory_;
  Space space_;
  std::size_t limit_;
  std::list<Copy> copies_;
  std::size_t in_copies_ = 0;
  std::size_t most_in_copies_ = 0;  // So far.
  std::size_t in_homes_ = 0;

  // By last use. A copy that has become busy stays until oldest() comes to it.
  std::map<std::uint64_t, Copy*> clean_;
  std::map<std::uint64_t, Copy*> dirty_;
  std::size_t leaving_ = 0;
  std::uint64_t uses_ = 0;

  std::multimap<std::size_t, void*> pool_;  // By size.
  std::size_t in_pool_ = 0;                 // With `in_copies_`, at most the capacity.
};

}  // namespace heddle::data
