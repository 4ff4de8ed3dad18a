#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <list>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "data/byte_set.hpp"
#include "data/memory.hpp"

namespace heddle::data {

struct Copy;
struct Transfer;

/// A scope, which answers for the copies that its tasks have had to do with until it flushes them.
struct Owner {
  std::map<std::uint64_t, Copy*> copies;  // By serial number.
};

/// Where its cache has filed a copy.
enum class Shelf : std::uint8_t { none, clean, dirty, leaving };

/// One region, packed in a buffer on one device. README.md gives the invariants.
struct Copy {
  [[nodiscard]] std::size_t size() const noexcept { return deps::size_of(region); }
  [[nodiscard]] bool is_idle() const noexcept { return users == 0 && transfers.empty(); }

  // Constant, so that a transfer may read them without the lock.
  Region region;
  Space space = host;
  void* buffer = nullptr;
  bool is_span = false;  // Made for one task's overlapping operands. Later it is only a source.
  std::uint64_t serial = 0;

  bool is_home = false;  // A piece lives here, so it is never evicted.
  ByteSet valid{};       // The newest value is here, or on its way.
  ByteSet dirty{};       // Of those, the ones that the host lacks, and this copy must give back.

  std::size_t users = 0;                               // Tasks that have claimed it.
  std::vector<std::shared_ptr<Transfer>> transfers{};  // Unfinished, into it or out of it.
  std::vector<Owner*> owners{};
  std::string_view writer{};                // The task that last wrote it.
  std::exception_ptr write_back_failure{};  // For the next task that needs its room.

  // The cache's.
  std::list<Copy>::iterator place_in_cache{};
  std::uint64_t last_use = 0;
  Shelf shelf = Shelf::none;
};

}  // namespace heddle::data
