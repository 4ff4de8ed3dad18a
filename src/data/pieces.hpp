// Turns a set of bytes into the 2-D copies that move it between two layouts.
#pragma once

#include <cstddef>
#include <vector>

#include "data/byte_set.hpp"

namespace heddle::data {

struct Piece {
  struct Side {
    std::size_t offset = 0;
    std::size_t pitch = 0;  // From one line to the next. At least the width.
  };

  Side from;
  Side to;
  std::size_t width = 0;
  std::size_t lines = 1;
};

/// On a device a region is packed, with no gaps. A null region stands for the host, where an offset
/// is an address. `bytes` lie within both.
std::vector<Piece> pieces_of(const ByteSet& bytes, const Region* from, const Region* to);

/// Both offsets are addresses.
void copy_on_host(const Piece& piece) noexcept;

}  // namespace heddle::data
