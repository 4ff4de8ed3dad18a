#include "array/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <heddle/error.hpp>
#include <string>

namespace heddle::arrays {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t page = 4096;
constexpr std::size_t huge_page = std::size_t{2} << 20;

/// Large blocks all start alike within a page. The same element of each would then fall in one set
/// of the cache, and the processor would take a load from one to depend on a store to another.
std::size_t next_stagger(std::size_t bytes) noexcept {
  constexpr std::size_t step = 17 * cache_line;  // Far, and it comes to every line in turn.
  static std::atomic<std::size_t> made{0};
  return bytes >= 16 * page ? made.fetch_add(1, std::memory_order_relaxed) * step % page : 0;
}

/// Each row of a stencil or a tile is otherwise on a page of its own. It is only advice.
void ask_for_huge_pages(void* first, std::size_t bytes) noexcept {
  if (std::align(huge_page, huge_page, first, bytes) != nullptr) {
    madvise(first, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  }
}

}  // namespace

Bytes allocate(std::size_t bytes, std::size_t alignment) {
  alignment = std::max(alignment, cache_line);
  const std::size_t stagger = next_stagger(bytes);
  std::size_t room = alignment + bytes;
  const std::shared_ptr<void> block(std::calloc(stagger + room, 1), std::free);
  if (block == nullptr) {
    throw error("there is no memory for this rank's " + std::to_string(bytes) +
                " bytes of an array");
  }
  void* first = static_cast<std::byte*>(block.get()) + stagger;
  std::align(alignment, bytes, first, room);
  ask_for_huge_pages(first, bytes);
  return {block, static_cast<std::byte*>(first)};
}

}  // namespace heddle::arrays
