#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "data/byte_set.hpp"

namespace heddle::data {

using deps::Access;
using Motion = detail::motion;

[[nodiscard]] inline bool reads(Motion moves) noexcept {
  return moves != Motion::none && moves != Motion::out;
}
[[nodiscard]] inline bool writes(Motion moves) noexcept {
  return moves != Motion::none && moves != Motion::in;
}

/// The copies that a task needs on a device, one for each frame.
///
/// A frame is usually one operand's region. Operands that overlap must see each other's writes, so
/// they share a frame: the whole range of addresses that they span. So do those of one bundle.
struct Footprint {
  struct Frame {
    Region region;
    ByteSet read{};
    ByteSet written{};
    bool is_span = false;  // The task has not declared all of it.
  };

  struct Operand {
    std::size_t frame = 0;
    std::size_t offset = 0;
  };

  Footprint() = default;
  /// Each access moves.
  explicit Footprint(std::span<const Access> accesses);

  std::vector<Frame> frames;
  std::vector<Operand> operands;  // By access.
  std::size_t bytes = 0;
  std::size_t largest_frame = 0;
};

}  // namespace heddle::data
