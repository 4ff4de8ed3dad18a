#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <span>
#include <vector>

#include "cluster/arena.hpp"
#include "cluster/network.hpp"
#include "data/pieces.hpp"

namespace heddle::cluster {

/// Bytes keep their place in a cache line wherever they go, since some processors copy at half the
/// speed between places that differ.
inline constexpr std::size_t most_skew = 64;

/// This rank's ends of the transfers between ranks.
///
/// Bytes with no gaps go straight from memory to memory. Others are packed, a block at a time, so
/// that packing overlaps sending, and no layout needs both ranks to poll at the same moment.
class Wire {
 public:
  struct End {
    bool is_sender = false;
    int peer = 0;
    int tag = 0;
    std::uintptr_t base = 0;  // Which this side's offsets are from.
    std::vector<data::Piece> pieces;
    std::function<void()> when_done;
  };

  explicit Wire(Network& network) noexcept : network_(network) {}

  void start(End end);
  /// True if anything moved.
  bool poll();
  [[nodiscard]] bool is_idle() const noexcept { return streams_.empty(); }

  /// The most that one end holds in packed blocks.
  static constexpr std::size_t most_staged = std::size_t{1} << 20U;

 private:
  using Staging = Arena::Memory;

  /// A place in a list of pieces.
  struct Cursor {
    std::size_t piece = 0;
    std::size_t offset = 0;
  };

  struct Stream;

  struct Block {
    std::list<Stream>::iterator stream;
    Cursor start{};
    std::size_t bytes = 0;
    Staging staging{};
    std::byte* memory = nullptr;
  };

  struct Stream {
    End end;
    bool is_direct = false;
    std::size_t block_bytes = 0;
    std::size_t unposted = 0;
    std::size_t in_flight = 0;
    Cursor next{};
  };

  void post_block(std::list<Stream>::iterator stream);
  void finish_block(std::unique_ptr<Block> block);
  Staging take_staging();
  static Cursor walk(const End& end, Cursor from, std::size_t bytes, std::byte* packed) noexcept;

  Network& network_;
  Arena arena_;
  std::list<Stream> streams_;
  std::vector<Staging> spare_;
  std::vector<void*> done_;
};

}  // namespace heddle::cluster
