#include "devices/haul.hpp"

#include <algorithm>
#include <utility>

namespace heddle::devices {
namespace {

using data::Piece;

/// Up to `lines` lines of `width` bytes, from byte `x` of line `y`.
Piece block_of(Piece piece, std::size_t x, std::size_t y, std::size_t width, std::size_t lines) {
  piece.from.offset += x + (y * piece.from.pitch);
  piece.to.offset += x + (y * piece.to.pitch);
  piece.width = std::min(width, piece.width - x);
  piece.lines = std::min(lines, piece.lines - y);
  return piece;
}

void add_block(std::vector<Haul::Part>& parts, const Piece& block) {
  const std::size_t bytes = block.width * block.lines;
  if (parts.back().bytes + bytes > Haul::part_bytes) {
    parts.emplace_back();
  }
  parts.back().pieces.push_back(block);
  parts.back().bytes += bytes;
}

void add_in_blocks(std::vector<Haul::Part>& parts, const Piece& piece) {
  const std::size_t width = std::min(piece.width, Haul::part_bytes);
  const std::size_t lines = Haul::part_bytes / width;
  for (std::size_t y = 0; y < piece.lines; y += lines) {
    for (std::size_t x = 0; x < piece.width; x += width) {
      add_block(parts, block_of(piece, x, y, width, lines));
    }
  }
}

const deps::Region* region_of(const data::Copy* copy) noexcept {
  return copy != nullptr ? &copy->region : nullptr;
}

}  // namespace

Haul::Haul(std::shared_ptr<data::Transfer> its_transfer, double now)
    : transfer(std::move(its_transfer)), started_at(now), parts_(1) {
  std::vector<Piece> pieces =
      pieces_of(transfer->bytes, region_of(transfer->from), region_of(transfer->to));
  Part& first = parts_.front();
  first.failure = transfer->after.failure();
  if (first.failure || (transfer->from != nullptr && transfer->to != nullptr)) {
    first.pieces = std::move(pieces);
    first.bytes = transfer->bytes.size();
    return;
  }
  for (const Piece& piece : pieces) {
    add_in_blocks(parts_, piece);
  }
}

/// Relaxed, since the runtime's lock has published the parts.
Haul::Part* Haul::take_part() noexcept {
  const std::size_t number = taken_.fetch_add(1, std::memory_order_relaxed);
  return number < parts_.size() ? &parts_[number] : nullptr;
}

/// Each mover releases its bytes and its failure to the last one.
bool Haul::finish_part() noexcept {
  return finished_.fetch_add(1, std::memory_order_acq_rel) + 1 == parts_.size();
}

std::exception_ptr Haul::failure() const noexcept {
  const auto failed =
      std::ranges::find_if(parts_, [](const Part& part) { return bool(part.failure); });
  return failed != parts_.end() ? failed->failure : nullptr;
}

}  // namespace heddle::devices
