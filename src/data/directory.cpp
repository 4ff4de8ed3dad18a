#include "data/directory.hpp"

#include <algorithm>
#include <utility>

#include "platform/errors.hpp"

namespace heddle::data {
namespace {

void add_owner(Copy& copy, Owner& owner) {
  if (owner.copies.emplace(copy.serial, &copy).second) {
    copy.owners.push_back(&owner);
  }
}

/// A download that is under way no longer makes these bytes clean.
void forget_downloads(Copy& copy, const ByteSet& bytes) {
  for (const std::shared_ptr<Transfer>& transfer : copy.transfers) {
    if (transfer->is_download()) {
      transfer->cleans -= bytes;
    }
  }
}

}  // namespace

Directory::Directory(std::span<Memory* const> memories) : router_(memories, index_) {
  for (Memory* memory : memories) {
    caches_.emplace_back(caches_.size() + 1, *memory);
  }
}

/// Bytes that two copies on one device share count twice, which is near enough for a policy.
void Directory::find_presence(const Footprint& footprint, std::span<Presence> presence) {
  std::ranges::fill(presence, Presence{});
  for (const Footprint::Frame& frame : footprint.frames) {
    for (Presence& device : presence.subspan(1)) {
      device.missing += frame.read.size();
    }
    presence[host].updated += frame.written.size();
    for (const Copy* copy : index_.overlapping(frame.region)) {
      if (!router_.is_node(copy->space)) {
        Presence& there = presence[copy->space];
        there.missing -= std::min(there.missing, (frame.read & copy->valid).size());
        there.updated += (frame.written & copy->valid).size();
      }
      presence[host].missing += (frame.read & copy->dirty).size();
      presence[host].updated -= (frame.written & copy->dirty).size();
    }
  }
}

bool Directory::holds_any_of(const Region& region) { return !index_.overlapping(region).empty(); }

// Tasks on devices and nodes.

std::optional<Claim> Directory::try_claim(Space space, const Footprint& footprint, Owner& owner) {
  Claim claim{.copies = std::vector<Copy*>(footprint.frames.size())};
  try {
    if (!try_allocate(space, footprint, claim)) {
      let_go(claim);
      return std::nullopt;
    }
  } catch (...) {
    let_go(claim);
    throw;
  }
  for (std::size_t number = 0; number < claim.copies.size(); ++number) {
    const Footprint::Frame& frame = footprint.frames[number];
    Copy& copy = *claim.copies[number];
    add_owner(copy, owner);
    share_with(owner, frame.region, frame.read);
    if (ByteSet missing = frame.read - copy.valid; !missing.empty()) {
      router_.fill(copy, std::move(missing));
    }
  }
  // Only now, since one of its copies may be the source for another.
  for (std::size_t number = 0; number < claim.copies.size(); ++number) {
    for (const std::shared_ptr<Transfer>& transfer : claim.copies[number]->transfers) {
      if (transfer->to == claim.copies[number]) {
        claim.transfers.need(transfer);
      } else if (!footprint.frames[number].written.empty()) {
        claim.transfers.follow(transfer);
      }
    }
  }
  return claim;
}

/// The copies that exist are held first, so that making room for one operand never evicts another.
bool Directory::try_allocate(Space space, const Footprint& footprint, Claim& claim) {
  Cache& cache = cache_of(space);
  std::size_t lacking = 0;
  for (std::size_t number = 0; number < claim.copies.size(); ++number) {
    Copy* const copy = claim.copies[number] = find_copy(space, footprint.frames[number]);
    if (copy != nullptr) {
      ++copy->users;
      cache.touch(*copy);
    } else {
      lacking += deps::size_of(footprint.frames[number].region);
    }
  }
  for (std::size_t number = 0; number < claim.copies.size();) {
    if (!make_room(cache, std::max(cache.limit(), cache.in_homes() + footprint.bytes) - lacking)) {
      return false;
    }
    try {
      if (claim.copies[number] == nullptr) {
        claim.copies[number] = &add_copy(space, footprint.frames[number]);
        lacking -= claim.copies[number]->size();
      }
      ++number;
    } catch (...) {
      if (cache.held() == footprint.bytes - lacking) {
        throw;  // There is nothing else to give up.
      }
      cache.lower_limit();
    }
  }
  return true;
}

Copy* Directory::find_copy(Space space, const Footprint::Frame& frame) {
  for (Copy* copy : index_.overlapping(frame.region)) {
    if (copy->space == space && copy->region == frame.region && !copy->is_span && !frame.is_span) {
      return copy;
    }
  }
  return nullptr;
}

Copy& Directory::add_copy(Space space, const Footprint::Frame& frame) {
  Copy& copy = cache_of(space).add(frame.region);
  copy.is_span = frame.is_span;
  copy.serial = ++copies_made_;
  copy.users = 1;
  index_.add(copy);
  return copy;
}

/// Evicts clean copies, the least recently used first. Dirty ones that are older start for home, so
/// that they can go next time and do not crowd the cache.
bool Directory::make_room(Cache& cache, std::size_t most_held) {
  while (cache.held() > most_held) {
    const std::size_t excess = cache.held() - most_held;
    Copy* const victim = cache.oldest(Shelf::clean);
    if (victim == nullptr) {
      if (Copy* stuck = cache.oldest(Shelf::dirty); stuck != nullptr && stuck->write_back_failure) {
        std::rethrow_exception(std::exchange(stuck->write_back_failure, nullptr));
      }
      // More than is needed, so that the next few tasks do not each wait for a copy.
      write_back_oldest(cache, std::max(excess, cache.limit() / 16), UINT64_MAX);
      return false;
    }
    write_back_oldest(cache, excess, victim->last_use);
    ++(router_.is_node(victim->space) ? node_totals : totals).evictions;
    remove(*victim);
  }
  return true;
}

void Directory::write_back_oldest(Cache& cache, std::size_t bytes,
                                  std::uint64_t unless_used_since) {
  for (Copy* copy = cache.oldest(Shelf::dirty); copy != nullptr;
       copy = cache.oldest(Shelf::dirty)) {
    if (cache.leaving() >= bytes || copy->last_use > unless_used_since ||
        copy->write_back_failure) {
      return;
    }
    router_.write_back(*copy, copy->dirty, nullptr);
  }
}

void Directory::release(const Claim& claim, const Footprint& footprint, Outcome outcome,
                        std::string_view task) {
  for (std::size_t number = 0; number < claim.copies.size(); ++number) {
    const Footprint::Frame& frame = footprint.frames[number];
    Copy& copy = *claim.copies[number];
    if (outcome == Outcome::failed) {
      copy.valid -= frame.written - copy.dirty;  // It may have changed some; the rest has no spare.
    } else if (outcome == Outcome::done && !frame.written.empty()) {
      supersede(frame.region, frame.written, &copy);
      copy.valid |= frame.written;
      copy.dirty |= frame.written;
      copy.writer = task;
      return_home(copy, frame.written);
    }
  }
  let_go(claim);
}

/// A piece is dirty only at its home, so no eviction or flush takes it to the host.
void Directory::return_home(Copy& copy, const ByteSet& bytes) {
  Copy* const home = homes.copy_of(copy.region);
  if (home == nullptr || home == &copy) {
    return;
  }
  router_.fill(*home, bytes);
  home->dirty |= bytes;
  copy.dirty -= bytes;
  for (Owner* owner : copy.owners) {
    add_owner(*home, *owner);
  }
}

void Directory::let_go(const Claim& claim) {
  for (Copy* copy : claim.copies) {
    if (copy != nullptr) {
      --copy->users;
      settle(*copy);
    }
  }
}

// Tasks on the host.

Prerequisites Directory::fetch(std::span<const Access> accesses, Owner* owner) {
  Prerequisites awaited;
  for (const Access& access : accesses) {
    if (reads(access.moves)) {
      const ByteSet bytes(access.bytes);
      homes.visit(access.bytes);
      for (Copy* copy : index_.overlapping(access.bytes)) {
        router_.write_back(*copy, bytes, &awaited);
      }
      if (owner != nullptr) {
        share_with(*owner, access.bytes, bytes);
      }
    }
  }
  return awaited;
}

Prerequisites Directory::invalidate(std::span<const Access> accesses) {
  Prerequisites awaited;
  for (const Access& access : accesses) {
    if (writes(access.moves)) {
      homes.visit(access.bytes);
      supersede(access.bytes, ByteSet(access.bytes), nullptr);
      router_.follow_downloads(access.bytes, awaited);
    }
  }
  return awaited;
}

void Directory::forget_clean(std::span<const Access> accesses) {
  for (const Access& access : accesses) {
    if (writes(access.moves)) {
      for (Copy* copy : index_.overlapping(access.bytes)) {
        copy->valid -= ByteSet(access.bytes) - copy->dirty;
        settle(*copy);
      }
    }
  }
}

/// After the scope's wait, its caller may change whatever its tasks have read.
void Directory::share_with(Owner& owner, const Region& region, const ByteSet& bytes) {
  for (Copy* copy : index_.overlapping(region)) {
    const bool is_known = std::ranges::find(copy->owners, &owner) != copy->owners.end();
    if (!is_known && !(copy->valid & bytes).empty()) {
      add_owner(*copy, owner);
    }
  }
}

void Directory::supersede(const Region& region, const ByteSet& bytes, const Copy* newest) {
  for (Copy* copy : index_.overlapping(region)) {
    forget_downloads(*copy, bytes);
    if (copy != newest) {
      copy->valid -= bytes;
      copy->dirty -= bytes;
      settle(*copy);
    }
  }
}

// The end of a scope.

/// Outside a task that has a piece on the host, nobody can touch it there.
bool Directory::stays_home(const Copy& copy) noexcept {
  return copy.is_home && !homes.is_pinned(copy.region);
}

void Directory::write_back_early(Copy& copy) {
  if (!stays_home(copy)) {
    router_.write_back(copy, copy.dirty, nullptr);
  }
}

Prerequisites Directory::begin_flush(Owner& owner, const ByteSet& kept) {
  Prerequisites awaited;
  for (const auto& [serial, copy] : owner.copies) {
    if (!stays_home(*copy)) {
      router_.write_back(*copy, copy->dirty - kept, &awaited);
    }
  }
  return awaited;
}

Prerequisites Directory::end_flush(Owner& owner, const ByteSet& kept, Owner* heir) {
  Prerequisites awaited;
  for (const auto& [serial, copy] : std::exchange(owner.copies, {})) {
    router_.follow_downloads(copy->region, awaited);
    std::erase(copy->owners, &owner);
    if (copy->owners.empty() && !copy->is_home) {
      copy->dirty = copy->dirty & kept;  // The rest could not be brought home, and never may be.
    }
    // One in use is read by another scope's task, so nobody may change it before that scope's wait.
    if (copy->users == 0 && !stays_home(*copy)) {
      copy->valid = (copy->valid & kept) | copy->dirty;
    }
    if (heir != nullptr && !(copy->valid & kept).empty()) {
      add_owner(*copy, *heir);
    }
    settle(*copy);
  }
  return awaited;
}

// Transfers and removal.

void Directory::end(Transfer& transfer, std::exception_ptr failure) {
  if (failure && transfer.to != nullptr && transfer.to->is_home) {
    platform::fatal("a piece of a spread is lost: " + platform::message_of(failure));
  }
  const auto is_on_node = [&](const Copy* copy) {
    return copy != nullptr && router_.is_node(copy->space);
  };
  const bool is_between_nodes = is_on_node(transfer.from) || is_on_node(transfer.to);
  router_.end(transfer, std::move(failure), is_between_nodes ? node_totals : totals);
  if (transfer.is_download()) {
    homes.visit(transfer.from->region);
  }
  for (Copy* copy : {transfer.from, transfer.to}) {
    if (copy != nullptr) {
      settle(*copy);
    }
  }
}

void Directory::lose(Space space) {
  std::list<Copy>& copies = cache_of(space).copies();
  for (auto next = copies.begin(); next != copies.end();) {
    Copy& copy = *next++;
    copy.valid = copy.dirty;
    settle(copy);
  }
}

/// After any change that may leave a copy idle, clean or useless.
void Directory::settle(Copy& copy) {
  if (copy.is_idle() && copy.valid.empty() && !copy.is_home) {
    remove(copy);
  } else {
    cache_of(copy.space).shelve(copy);
  }
}

void Directory::remove(Copy& copy) {
  for (Owner* owner : copy.owners) {
    owner->copies.erase(copy.serial);
  }
  index_.remove(copy);
  cache_of(copy.space).remove(copy);
}

}  // namespace heddle::data
