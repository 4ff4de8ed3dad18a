#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <span>

#include "data/footprint.hpp"
#include "data/router.hpp"

namespace heddle::data {

/// Pieces whose home is a node, for which the host's memory is only a cache. README.md gives the
/// rules. A region lies within one piece, or outside them all.
class Homes {
 public:
  Homes(Router& router, CopyIndex& index) noexcept : router_(router), index_(index) {}

  /// `home` is null for a piece that lives on the host.
  void add(const Region& region, Copy* home);
  void remove(const Region& region);

  [[nodiscard]] std::optional<Space> home_of(const Region& region) noexcept;
  /// Null unless the home is a node.
  [[nodiscard]] Copy* copy_of(const Region& region) noexcept;

  /// The host's memory for the region is in use from now on.
  void visit(const Region& region);
  /// A task on the host keeps its pieces there. Adds what it must wait for to have room.
  void pin(std::span<const Access> accesses, Prerequisites& awaited);
  void unpin(std::span<const Access> accesses) noexcept;
  [[nodiscard]] bool is_pinned(const Region& region) noexcept;

  /// Sends the oldest visitors home, while there are too many.
  void trim(Prerequisites* awaited = nullptr);
  [[nodiscard]] bool is_crowded() const noexcept { return visiting_ > elsewhere_ / crowding; }

  /// Gives up the host's memory for a region.
  std::function<void(const Region&)> vacate = [](const Region& /*region*/) {};
  /// The host keeps one byte in so many of the other nodes' pieces, besides those in use.
  std::size_t crowding = 4;

 private:
  struct Resident {
    Region region;
    Copy* home = nullptr;
    std::size_t pins = 0;
    std::optional<std::list<Resident*>::iterator> visit{};
  };

  Resident* find(const Region& region) noexcept;
  bool try_send_home(Resident& piece, Prerequisites* awaited);
  void end_visit(Resident& piece) noexcept;

  Router& router_;
  CopyIndex& index_;
  std::map<std::uintptr_t, Resident> pieces_;  // By address.
  std::list<Resident*> visitors_;              // The least recently used first.
  std::size_t visiting_ = 0;
  std::size_t elsewhere_ = 0;
};

}  // namespace heddle::data
