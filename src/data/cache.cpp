#include "data/cache.hpp"

#include <algorithm>
#include <iterator>

#include "data/transfers.hpp"

namespace heddle::data {
namespace {

/// The pool holds at most so many times what the copies have ever needed at once. Without that,
/// a program whose sizes keep changing would fill the whole memory with buffers that it never
/// reuses.
constexpr std::size_t most_spare_sets = 4;

Shelf shelf_for(const Copy& copy) noexcept {
  if (copy.is_home) {
    return Shelf::none;
  }
  if (copy.is_idle()) {
    return copy.dirty.empty() ? Shelf::clean : Shelf::dirty;
  }
  const bool is_leaving = std::ranges::any_of(copy.transfers, &Transfer::is_download);
  return copy.users == 0 && is_leaving ? Shelf::leaving : Shelf::none;
}

}  // namespace

Copy& Cache::add(const Region& region) {
  void* const buffer = take_buffer(deps::size_of(region));
  Copy& copy = copies_.emplace_back(Copy{.region = region, .space = space_, .buffer = buffer});
  copy.place_in_cache = std::prev(copies_.end());
  copy.last_use = ++uses_;
  in_copies_ += copy.size();
  most_in_copies_ = std::max(most_in_copies_, in_copies_);
  return copy;
}

Copy& Cache::add_home(const Region& region) {
  empty_pool();
  Copy& copy = add(region);
  copy.is_home = true;
  copy.valid = copy.dirty = ByteSet(region);
  in_homes_ += copy.size();
  return copy;
}

void Cache::demote(Copy& home) noexcept {
  home.is_home = false;
  in_homes_ -= home.size();
}

void Cache::remove(Copy& copy) {
  move_to(Shelf::none, copy);
  pool_.emplace(copy.size(), copy.buffer);
  in_pool_ += copy.size();
  in_copies_ -= copy.size();
  copies_.erase(copy.place_in_cache);
  if (copies_.empty()) {
    limit_ = memory_.capacity;
  }
}

void Cache::touch(Copy& copy) {
  move_to(Shelf::none, copy);
  copy.last_use = ++uses_;
}

void Cache::shelve(Copy& copy) { move_to(shelf_for(copy), copy); }

Copy* Cache::oldest(Shelf shelf) {
  const auto& shelved = shelf == Shelf::clean ? clean_ : dirty_;
  while (!shelved.empty()) {
    Copy& copy = *shelved.begin()->second;
    shelve(copy);
    if (copy.shelf == shelf) {
      return &copy;
    }
  }
  return nullptr;
}

void Cache::move_to(Shelf shelf, Copy& copy) {
  if (shelf == copy.shelf) {
    return;
  }
  if (copy.shelf == Shelf::leaving) {
    leaving_ -= copy.size();
  } else if (copy.shelf != Shelf::none) {
    (copy.shelf == Shelf::clean ? clean_ : dirty_).erase(copy.last_use);
  }
  copy.shelf = shelf;
  if (shelf == Shelf::leaving) {
    leaving_ += copy.size();
  } else if (shelf != Shelf::none) {
    (shelf == Shelf::clean ? clean_ : dirty_).emplace(copy.last_use, &copy);
  }
}

void* Cache::take_buffer(std::size_t bytes) {
  if (const auto spare = pool_.find(bytes); spare != pool_.end()) {
    in_pool_ -= bytes;
    return pool_.extract(spare).mapped();
  }
  const std::size_t room = limit_ - std::min(limit_, in_copies_ + bytes);
  shrink_pool_to(std::min(room, most_spare_sets * most_in_copies_));
  try {
    return memory_.allocate(bytes);
  } catch (...) {
    if (pool_.empty()) {
      throw;
    }
  }
  shrink_pool_to(0);
  return memory_.allocate(bytes);
}

/// The largest go first, since a release can stall the device.
void Cache::shrink_pool_to(std::size_t bytes) noexcept {
  while (in_pool_ > bytes) {
    const auto largest = pool_.extract(std::prev(pool_.end()));
    memory_.release(largest.mapped());
    in_pool_ -= largest.key();
  }
}

}  // namespace heddle::data
