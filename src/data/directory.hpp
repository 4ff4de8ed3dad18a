#pragma once

#include <cstddef>
#include <deque>
#include <heddle/devices.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "data/cache.hpp"
#include "data/footprint.hpp"
#include "data/homes.hpp"
#include "data/router.hpp"

namespace heddle::data {

/// A task's hold on its copies on a device.
struct Claim {
  std::vector<Copy*> copies;  // By frame.
  Prerequisites transfers{};
};

/// How much of a task's data an address space has.
struct Presence {
  std::size_t missing = 0;  // Of what the task reads.
  std::size_t updated = 0;  // Of what it writes, the part that is there.
};

/// Knows where the newest value of every byte is. README.md gives the invariants.
///
/// It only decides. Somebody else takes transfers from the channels, performs them, and reports
/// back, in real time or in simulated time. One thread at a time.
class Directory {
 public:
  enum class Outcome : std::uint8_t { done, failed, not_started };

  explicit Directory(std::span<Memory* const> memories);

  /// By address space, for the host and its devices.
  void find_presence(const Footprint& footprint, std::span<Presence> presence);
  [[nodiscard]] bool holds_any_of(const Region& region);

  // Choosing a node.

  /// The bytes that must cross the network for a task to run on a node, or on the host. Those that
  /// it writes count several times, since they will be wanted elsewhere again.
  [[nodiscard]] std::size_t distance(const Footprint& footprint, Space space);
  /// The host, or a node that has some of the newest data.
  [[nodiscard]] Space nearest(const Footprint& footprint);
  /// The home of the first piece that it writes, if any.
  [[nodiscard]] std::optional<Space> home_of_result(const Footprint& footprint);
  /// Starts what it reads on its way from the nodes to the host.
  void prefetch(const Footprint& footprint);

  // Pieces.

  [[nodiscard]] std::size_t room_for_homes(Space space) noexcept;
  void add_piece(const Region& region, Space home);
  /// Forgets every copy. Its addresses are free once the result has been awaited.
  [[nodiscard]] Prerequisites remove_piece(const Region& region);
  /// Before fetch(). Unpin them when the task has ended.
  [[nodiscard]] Prerequisites pin(std::span<const Access> accesses);
  void empty_pool(Space space) noexcept { cache_of(space).empty_pool(); }

  // Tasks on devices and nodes.

  /// Holds all of a task's copies, or none. Empty if room must be made first: ask again when a task
  /// or a transfer has ended. Throws if the room cannot be had.
  [[nodiscard]] std::optional<Claim> try_claim(Space space, const Footprint& footprint,
                                               Owner& owner);
  /// Once the claim's transfers have ended.
  void release(const Claim& claim, const Footprint& footprint, Outcome outcome,
               std::string_view task);

  // Tasks on the host, which call these two in turn and wait for each.

  /// Brings home what they read. `owner` may be null.
  [[nodiscard]] Prerequisites fetch(std::span<const Access> accesses, Owner* owner);
  /// Makes the host's the only copy of what they write.
  [[nodiscard]] Prerequisites invalidate(std::span<const Access> accesses);
  /// And this afterwards, since a task that is not ordered against one may have copied its data.
  void forget_clean(std::span<const Access> accesses);

  // The end of a scope, likewise. `kept` stays on the devices, and passes to `heir`.

  [[nodiscard]] Prerequisites begin_flush(Owner& owner, const ByteSet& kept);
  [[nodiscard]] Prerequisites end_flush(Owner& owner, const ByteSet& kept, Owner* heir);

  /// For a result that no more tasks will change. Nobody waits for it yet.
  void write_back_early(Copy& copy);

  // Transfers.

  [[nodiscard]] Channel& channel(Space space, Direction direction) noexcept {
    return router_.channel(space, direction);
  }
  [[nodiscard]] Channel& network() noexcept { return router_.network; }
  void end(Transfer& transfer, std::exception_ptr failure);

  /// Forgets the device's copies, apart from what exists nowhere else. Asking for that then fails.
  void lose(Space space);

  device_totals totals;
  device_totals node_totals;

 private:
  Cache& cache_of(Space space) noexcept { return caches_[space - 1]; }
  Copy* find_copy(Space space, const Footprint::Frame& frame);
  Copy& add_copy(Space space, const Footprint::Frame& frame);
  bool make_room(Cache& cache, std::size_t most_held);
  void write_back_oldest(Cache& cache, std::size_t bytes, std::uint64_t unless_used_since);
  bool try_allocate(Space space, const Footprint& footprint, Claim& claim);
  void return_home(Copy& copy, const ByteSet& bytes);
  [[nodiscard]] bool stays_home(const Copy& copy) noexcept;
  void let_go(const Claim& claim);
  void share_with(Owner& owner, const Region& region, const ByteSet& bytes);
  void supersede(const Region& region, const ByteSet& bytes, const Copy* newest);
  void settle(Copy& copy);
  void remove(Copy& copy);

  std::deque<Cache> caches_;
  CopyIndex index_;
  Router router_;
  std::uint64_t copies_made_ = 0;

 public:
  Homes homes{router_, index_};
};

}  // namespace heddle::data
