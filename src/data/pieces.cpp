#include "data/pieces.hpp"

#include <cstring>

#include "platform/address.hpp"

namespace heddle::data {
namespace {

std::size_t offset_in(const Region* region, std::uintptr_t address) noexcept {
  if (region == nullptr) {
    return address;
  }
  std::size_t rest = address - region->base;
  const std::size_t z = region->planes > 1 ? rest / region->plane_stride : 0;
  rest -= z * region->plane_stride;
  const std::size_t y = region->lines > 1 ? rest / region->stride : 0;
  rest -= y * region->stride;
  return (((z * region->lines) + y) * region->width) + rest;
}

/// Makes `line` part of `piece`, if it continues it on both sides.
bool try_extend(Piece& piece, const Piece& line) noexcept {
  const std::size_t from_step = line.from.offset - piece.from.offset;
  const std::size_t to_step = line.to.offset - piece.to.offset;
  if (piece.lines == 1 && from_step == piece.width && to_step == piece.width) {
    piece.from.pitch = piece.to.pitch = piece.width += line.width;
    return true;
  }
  if (line.width != piece.width) {
    return false;
  }
  if (piece.lines == 1) {
    piece.from.pitch = from_step;
    piece.to.pitch = to_step;
  }
  if (from_step != piece.lines * piece.from.pitch || to_step != piece.lines * piece.to.pitch) {
    return false;
  }
  ++piece.lines;
  return true;
}

}  // namespace

void copy_on_host(const Piece& piece) noexcept {
  for (std::size_t line = 0; line < piece.lines; ++line) {
    std::memcpy(platform::pointer_to(piece.to.offset + (line * piece.to.pitch)),
                platform::pointer_to(piece.from.offset + (line * piece.from.pitch)), piece.width);
  }
}

std::vector<Piece> pieces_of(const ByteSet& bytes, const Region* from, const Region* to) {
  std::vector<Piece> pieces;
  const std::vector<std::uintptr_t> edges = bytes.edges();
  for (std::size_t at = 0; at < edges.size(); at += 2) {
    const std::size_t width = edges[at + 1] - edges[at];
    const Piece line{.from = {.offset = offset_in(from, edges[at]), .pitch = width},
                     .to = {.offset = offset_in(to, edges[at]), .pitch = width},
                     .width = width};
    if (pieces.empty() || !try_extend(pieces.back(), line)) {
      pieces.push_back(line);
    }
  }
  return pieces;
}

}  // namespace heddle::data
