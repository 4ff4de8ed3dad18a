#include "devices/mover.hpp"

#include <algorithm>

#include "platform/address.hpp"

namespace heddle::devices {
namespace {

using data::Piece;

constexpr std::size_t staging_bytes = std::size_t{4} << 20U;

/// Up to `lines` lines of `width` bytes, from byte `x` of line `y`.
Piece part_of(Piece piece, std::size_t x, std::size_t y, std::size_t width, std::size_t lines) {
  piece.from.offset += x + (y * piece.from.pitch);
  piece.to.offset += x + (y * piece.to.pitch);
  piece.width = std::min(width, piece.width - x);
  piece.lines = std::min(lines, piece.lines - y);
  return piece;
}

std::span<const std::byte> range_of(const Piece& piece, const Piece::Side& side) noexcept {
  return {platform::pointer_to<std::byte>(side.offset),
          ((piece.lines - 1) * side.pitch) + piece.width};
}

}  // namespace

void Mover::perform(const data::Transfer& transfer) {
  if (!stream_) {
    stream_ = device_.open_copy_stream(staging_bytes);
  }
  try {
    start(transfer);
    drain();
  } catch (...) {
    staged_bytes_ = 0;
    to_unpack_.clear();
    stream_->finish();
    throw;
  }
}

void Mover::start(const data::Transfer& transfer) {
  const data::Copy* const source = transfer.from;
  const data::Copy* const target = transfer.to;
  void* const from = source != nullptr ? source->buffer : nullptr;
  void* const to = target != nullptr ? target->buffer : nullptr;
  for (const Piece& piece : pieces_of(transfer.bytes, source != nullptr ? &source->region : nullptr,
                                      target != nullptr ? &target->region : nullptr)) {
    const bool avoids_host = from != nullptr && to != nullptr;
    if (avoids_host ||
        device_.is_pinned(range_of(piece, from == nullptr ? piece.from : piece.to))) {
      stream_->copy(from, to, piece);
    } else {
      stage(from, to, piece);
    }
  }
}

void Mover::stage(void* from, void* to, const Piece& piece) {
  const std::size_t width = std::min(piece.width, staging_bytes);
  const std::size_t lines = staging_bytes / width;
  for (std::size_t y = 0; y < piece.lines; y += lines) {
    for (std::size_t x = 0; x < piece.width; x += width) {
      stage_part(from, to, part_of(piece, x, y, width, lines));
    }
  }
}

void Mover::stage_part(void* from, void* to, const Piece& part) {
  const std::size_t bytes = part.width * part.lines;
  if (staged_bytes_ + bytes > staging_bytes) {
    drain();
  }
  const Piece::Side staged{
      .offset = platform::address_of(stream_->staging().data()) + staged_bytes_,
      .pitch = part.width};
  staged_bytes_ += bytes;
  const Piece inward{.from = part.from, .to = staged, .width = part.width, .lines = part.lines};
  const Piece outward{.from = staged, .to = part.to, .width = part.width, .lines = part.lines};
  if (from == nullptr) {
    copy_on_host(inward);
    stream_->copy(nullptr, to, outward);
  } else {
    stream_->copy(from, nullptr, inward);
    to_unpack_.push_back(outward);
  }
}

void Mover::drain() {
  stream_->finish();
  std::ranges::for_each(to_unpack_, data::copy_on_host);
  to_unpack_.clear();
  staged_bytes_ = 0;
}

}  // namespace heddle::devices
