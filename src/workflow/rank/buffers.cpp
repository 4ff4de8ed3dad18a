#include "workflow/rank/buffers.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <heddle/error.hpp>
#include <string>

namespace heddle::workflow {
namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20U;
constexpr std::size_t least_spare_bytes = std::size_t{64} << 10U;
constexpr std::size_t most_spare_bytes = std::size_t{128} << 20U;
constexpr std::size_t most_spares = 16;

void* fresh_memory(std::size_t bytes) {
  const bool is_huge = bytes >= huge_page_bytes;
  void* memory = nullptr;
  if (posix_memalign(&memory, is_huge ? huge_page_bytes : 64, std::max<std::size_t>(bytes, 1)) !=
      0) {
    throw error("there is no memory for " + std::to_string(bytes) +
                " bytes of an array; lower --memory, or use a larger gang");
  }
  if (is_huge) {
    madvise(memory, bytes, MADV_HUGEPAGE);
  }
  return memory;
}

}  // namespace

arrays::Bytes Buffers::take(std::size_t bytes) {
  void* const spare = take_spare(bytes);
  return {static_cast<std::byte*>(spare != nullptr ? spare : fresh_memory(bytes)),
          [this, bytes](void* memory) { give_back({{memory, std::free}, bytes}); }};
}

void* Buffers::take_spare(std::size_t bytes) {
  const std::lock_guard guard(mutex_);
  const auto found = std::ranges::find(spares_, bytes, &Block::bytes);
  if (found == spares_.end()) {
    return nullptr;
  }
  void* const memory = found->memory.release();
  spares_.erase(found);
  spare_bytes_ -= bytes;
  return memory;
}

void Buffers::give_back(Block block) {
  if (block.bytes < least_spare_bytes) {
    return;
  }
  const std::lock_guard guard(mutex_);
  spare_bytes_ += block.bytes;
  spares_.push_front(std::move(block));
  while (spare_bytes_ > most_spare_bytes || spares_.size() > most_spares) {
    spare_bytes_ -= spares_.back().bytes;
    spares_.pop_back();
  }
}

}  // namespace heddle::workflow
