#include "devices/mover.hpp"

#include <algorithm>

#include "devices/runtime.hpp"
#include "platform/address.hpp"
#include "platform/errors.hpp"
#include "platform/trace.hpp"

namespace heddle::devices {
namespace {

namespace trace = platform::trace;
using data::Piece;

std::span<const std::byte> range_of(const Piece& piece, const Piece::Side& side) noexcept {
  return {platform::pointer_to<std::byte>(side.offset),
          ((piece.lines - 1) * side.pitch) + piece.width};
}

void* buffer_of(const data::Copy* copy) noexcept {
  return copy != nullptr ? copy->buffer : nullptr;
}

}  // namespace

void Mover::serve() {
  while (true) {
    std::shared_ptr<Haul> haul;
    Haul::Part* part = nullptr;
    {
      Runtime::Lock lock(runtime_);
      haul = lock.await_haul(space_, direction_);
      part = haul->take_part();  // Before letting go, which wakes the others if any are left.
    }
    for (; part != nullptr; part = haul->take_part()) {
      attempt(*haul->transfer, *part);
      if (haul->finish_part()) {
        end(*haul);
      }
    }
  }
}

void Mover::attempt(const data::Transfer& transfer, Haul::Part& part) {
  trace::emit(trace::Event::transfer,
              {space_ - 1, direction_ == data::Direction::to_host ? 1U : 0U, part.bytes});
  try {
    if (!part.failure) {
      copy(buffer_of(transfer.from), buffer_of(transfer.to), part.pieces);
    }
  } catch (...) {
    part.failure = in_context(std::current_exception(), runtime_.describe(transfer) + " failed");
    runtime_.check_for_loss(space_);
  }
  trace::emit(trace::Event::arrive);
}

/// Even if it throws, no copy is still going on afterwards.
void Mover::copy(void* from, void* to, std::span<const Piece> pieces) {
  if (!stream_) {
    stream_ = device_.open_copy_stream(Haul::part_bytes);
  }
  std::vector<Piece> to_unpack;
  try {
    to_unpack = start(from, to, pieces);
  } catch (...) {
    stream_->finish();
    throw;
  }
  stream_->finish();
  std::ranges::for_each(to_unpack, data::copy_on_host);
}

/// Returns what must then go from the pinned buffer to the host.
std::vector<Piece> Mover::start(void* from, void* to, std::span<const Piece> pieces) {
  std::vector<Piece> to_unpack;
  std::size_t staged_bytes = 0;
  for (const Piece& piece : pieces) {
    const bool avoids_host = from != nullptr && to != nullptr;
    if (avoids_host ||
        device_.is_pinned(range_of(piece, from == nullptr ? piece.from : piece.to))) {
      stream_->copy(from, to, piece);
      continue;
    }
    const Piece::Side staged{
        .offset = platform::address_of(stream_->staging().data()) + staged_bytes,
        .pitch = piece.width};
    staged_bytes += piece.width * piece.lines;
    Piece inward = piece;
    Piece outward = piece;
    inward.to = outward.from = staged;
    if (from == nullptr) {
      copy_on_host(inward);
      stream_->copy(nullptr, to, outward);
    } else {
      stream_->copy(from, nullptr, inward);
      to_unpack.push_back(outward);
    }
  }
  return to_unpack;
}

void Mover::end(const Haul& haul) {
  const double seconds = Runtime::now() - haul.started_at;
  Runtime::Lock lock(runtime_);
  lock.end(*haul.transfer, haul.failure(), seconds);
  lock->advance();
}

}  // namespace heddle::devices
