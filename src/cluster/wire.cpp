#include "cluster/wire.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "platform/address.hpp"

namespace heddle::cluster {
namespace {

using data::Piece;

constexpr std::size_t blocks_in_flight = 4;
constexpr std::size_t packed_block_bytes = Wire::most_staged / blocks_in_flight;
constexpr std::size_t direct_block_bytes = std::size_t{1} << 30U;
constexpr std::size_t most_spare_blocks = 64;

bool has_no_gaps(std::span<const Piece> pieces, Piece::Side Piece::* side) noexcept {
  const Piece& first = pieces.front();
  return pieces.size() == 1 && (first.lines == 1 || (first.*side).pitch == first.width);
}

Piece::Side Piece::* own_side(const Wire::End& end) noexcept {
  return end.is_sender ? &Piece::from : &Piece::to;
}

}  // namespace

void Wire::start(End end) {
  const bool is_direct = has_no_gaps(end.pieces, own_side(end));
  const bool are_both_direct =
      has_no_gaps(end.pieces, &Piece::from) && has_no_gaps(end.pieces, &Piece::to);
  std::size_t bytes = 0;
  for (const Piece& piece : end.pieces) {
    bytes += piece.width * piece.lines;
  }
  const auto stream = streams_.insert(
      streams_.end(), {.end = std::move(end),
                       .is_direct = is_direct,
                       .block_bytes = are_both_direct ? direct_block_bytes : packed_block_bytes,
                       .unposted = bytes});
  while (stream->unposted > 0 && stream->in_flight < blocks_in_flight) {
    post_block(stream);
  }
}

void Wire::post_block(std::list<Stream>::iterator stream) {
  const End& end = stream->end;
  const std::size_t bytes = std::min(stream->block_bytes, stream->unposted);
  auto* const block = new Block{.stream = stream, .start = stream->next, .bytes = bytes};
  const std::uintptr_t first = end.base + (end.pieces.front().*own_side(end)).offset;
  if (stream->is_direct) {
    block->memory = platform::pointer_to<std::byte>(first + stream->next.offset);
    stream->next.offset += bytes;
  } else {
    block->staging = take_staging();
    block->memory = block->staging.get() + (first % most_skew);
    stream->next = walk(end, stream->next, bytes, end.is_sender ? block->memory : nullptr);
  }
  stream->unposted -= bytes;
  ++stream->in_flight;
  if (end.is_sender) {
    network_.send(end.peer, end.tag, {block->memory, bytes}, block);
  } else {
    network_.receive(end.peer, end.tag, {block->memory, bytes}, block);
  }
}

bool Wire::poll() {
  done_.clear();
  network_.poll(done_);
  for (void* token : done_) {
    finish_block(std::unique_ptr<Block>(static_cast<Block*>(token)));
  }
  return !done_.empty();
}

void Wire::finish_block(std::unique_ptr<Block> block) {
  const auto stream = block->stream;
  if (block->staging && !stream->end.is_sender) {
    walk(stream->end, block->start, block->bytes, block->memory);
  }
  if (block->staging && spare_.size() < most_spare_blocks) {
    spare_.push_back(std::move(block->staging));
  }
  --stream->in_flight;
  if (stream->unposted > 0) {
    post_block(stream);
  } else if (stream->in_flight == 0) {
    const std::function<void()> when_done = std::move(stream->end.when_done);
    streams_.erase(stream);
    when_done();
  }
}

Wire::Staging Wire::take_staging() {
  if (spare_.empty()) {
    return arena_.allocate(packed_block_bytes + most_skew);
  }
  Staging staging = std::move(spare_.back());
  spare_.pop_back();
  return staging;
}

/// Packs or unpacks so many bytes, or with no memory only skips them.
Wire::Cursor Wire::walk(const End& end, Cursor from, std::size_t bytes,
                        std::byte* packed) noexcept {
  Cursor at = from;
  for (std::size_t done = 0; done < bytes;) {
    const Piece& piece = end.pieces[at.piece];
    const Piece::Side& side = piece.*own_side(end);
    const std::size_t x = at.offset % piece.width;
    const std::size_t length = std::min(piece.width - x, bytes - done);
    void* const line =
        platform::pointer_to(end.base + side.offset + (at.offset / piece.width * side.pitch) + x);
    if (packed != nullptr) {
      end.is_sender ? std::memcpy(packed + done, line, length)
                    : std::memcpy(line, packed + done, length);
    }
    done += length;
    at.offset += length;
    if (at.offset == piece.width * piece.lines) {
      at = {.piece = at.piece + 1, .offset = 0};
    }
  }
  return at;
}

}  // namespace heddle::cluster
