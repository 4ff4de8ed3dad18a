// The memory behind arrays and their buffers.
#pragma once

#include <cstddef>
#include <heddle/detail/config.hpp>
#include <memory>

namespace heddle::arrays {

using Bytes = std::shared_ptr<std::byte>;

/// Zeroed, on a cache line at least: MPICH misplaces a window that starts off a 16-byte boundary.
/// The system provides large ones when they are first touched. Any thread.
HEDDLE_API Bytes allocate(std::size_t bytes, std::size_t alignment = 1);

}  // namespace heddle::arrays
