#pragma once

#include <cstddef>
#include <deque>
#include <mutex>

#include "array/exchange.hpp"

namespace heddle::workflow {

/// Memory for arrays. A workflow frees and takes blocks of a few sizes over and over, and fresh
/// pages cost several times as much as the copy into them. So the latest large blocks are kept.
/// Any thread. It must outlive its blocks.
class Buffers {
 public:
  /// Its bytes are not set. Throws `heddle::error` if there is none.
  [[nodiscard]] arrays::Bytes take(std::size_t bytes);

 private:
  struct Block {
    std::unique_ptr<void, void (*)(void*)> memory;
    std::size_t bytes;
  };

  [[nodiscard]] void* take_spare(std::size_t bytes);
  void give_back(Block block);

  std::mutex mutex_;
  std::deque<Block> spares_;
  std::size_t spare_bytes_ = 0;
};

}  // namespace heddle::workflow
