// The memory behind arrays and their buffers.
#pragma once

#include <cstddef>
#include <heddle/detail/config.hpp>
#include <memory>

namespace heddle::arrays {

using Bytes = std::shared_ptr<std::byte>;

/// The byte at `offset` starts a cache line, and is a multiple of `boundary` too.
struct Placement {
  std::size_t boundary = 1;
  std::size_t offset = 0;
};

/// Zeroed. The system provides large ones when they are first touched. Any thread.
HEDDLE_API Bytes allocate(std::size_t bytes, Placement place = {});

}  // namespace heddle::arrays
