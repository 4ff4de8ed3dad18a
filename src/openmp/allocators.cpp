#include "openmp/allocators.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <memory>
#include <string>

#include "openmp/entry.hpp"
#include "openmp/task.hpp"
#include "platform/address.hpp"

namespace heddle::openmp {
namespace {

constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max();
/// Smaller handles are predefined, and all of those behave alike. The others are addresses.
constexpr AllocatorHandle first_address = 4096;

using Key = AllocatorTrait::Key;

// omp.h's numbers.
enum class Fallback : std::uintptr_t { default_memory = 11, null, abort, allocator };
constexpr std::uintptr_t default_value = std::numeric_limits<std::uintptr_t>::max();

struct Allocator {
  std::size_t alignment = 1;
  std::size_t pool_bytes = no_limit;
  Fallback fallback = Fallback::default_memory;
  AllocatorHandle fallback_allocator = default_allocator;
  bool is_pinned = false;
  std::atomic<std::size_t> used{0};

  bool try_take(std::size_t bytes) noexcept {
    std::size_t before = used.load(std::memory_order_relaxed);
    while (bytes <= pool_bytes - before) {
      if (used.compare_exchange_weak(before, before + bytes, std::memory_order_relaxed)) {
        return true;
      }
    }
    return false;
  }
};

/// Just before the memory that the program gets.
struct Header {
  void* block;
  std::size_t block_bytes;
  std::size_t bytes;
  AllocatorHandle handle;
};

Allocator* allocator_of(AllocatorHandle handle) noexcept {
  return handle >= first_address ? platform::pointer_to<Allocator>(handle) : nullptr;
}

Header& header_of(void* memory) noexcept { return static_cast<Header*>(memory)[-1]; }

bool apply(const AllocatorTrait& trait, Allocator& allocator) noexcept {
  const std::uintptr_t value = trait.value;
  const auto is_within = [&](std::uintptr_t low, std::uintptr_t high) {
    return value >= low && value <= high;
  };
  switch (trait.key) {
    case Key::alignment:
      allocator.alignment = value;
      return std::has_single_bit(value);
    case Key::pool_size:
      allocator.pool_bytes = value;
      return true;
    case Key::fallback:
      allocator.fallback = static_cast<Fallback>(value);
      return is_within(11, 14);
    case Key::fb_data:
      allocator.fallback_allocator = value;
      return true;
    case Key::pinned:
      allocator.is_pinned = value == 1;
      return is_within(0, 1);
    case Key::sync_hint:
      return is_within(3, 6);
    case Key::access:
      return is_within(7, 10);
    case Key::partition:
      return is_within(15, 18);
  }
  return false;
}

/// Pinned memory gets whole pages, so that unpinning it affects nothing else.
void* take_memory(std::size_t bytes, std::size_t alignment, AllocatorHandle handle) noexcept {
  const Allocator* allocator = allocator_of(handle);
  const bool is_pinned = allocator != nullptr && allocator->is_pinned;
  alignment = std::max({alignment, sizeof(Header), is_pinned ? std::size_t(getpagesize()) : 0});
  if (alignment > no_limit / 4 || bytes > no_limit / 4) {
    return nullptr;
  }
  const std::size_t block_bytes = alignment + ((bytes + alignment - 1) & ~(alignment - 1));
  void* block = std::aligned_alloc(alignment, block_bytes);
  if (block == nullptr || (is_pinned && mlock(block, block_bytes) != 0)) {
    std::free(block);
    return nullptr;
  }
  void* memory = static_cast<std::byte*>(block) + alignment;
  header_of(memory) = {
      .block = block, .block_bytes = block_bytes, .bytes = bytes, .handle = handle};
  return memory;
}

void* fall_back(const Allocator& allocator, std::size_t bytes, std::size_t alignment) noexcept {
  switch (allocator.fallback) {
    case Fallback::default_memory:
      return take_memory(bytes, alignment, default_allocator);
    case Fallback::allocator:
      return allocate(bytes, alignment, allocator.fallback_allocator);
    case Fallback::abort:
      stop("an OpenMP allocator with abort_fb cannot provide " + std::to_string(bytes) + " bytes");
    default:
      return nullptr;
  }
}

}  // namespace

AllocatorHandle create_allocator(std::span<const AllocatorTrait> traits) {
  auto allocator = std::make_unique<Allocator>();
  for (const AllocatorTrait& trait : traits) {
    if (trait.value != default_value && !apply(trait, *allocator)) {
      return null_allocator;
    }
  }
  return platform::address_of(allocator.release());
}

void destroy_allocator(AllocatorHandle handle) noexcept { delete allocator_of(handle); }

void* allocate(std::size_t bytes, std::size_t alignment, AllocatorHandle handle) noexcept {
  if (bytes == 0) {
    return nullptr;
  }
  handle = handle != null_allocator ? handle : Task::current().controls().allocator;
  Allocator* allocator = allocator_of(handle);
  if (allocator == nullptr) {
    return take_memory(bytes, alignment, handle);
  }
  alignment = std::max(alignment, allocator->alignment);
  if (allocator->try_take(bytes)) {
    if (void* memory = take_memory(bytes, alignment, handle)) {
      return memory;
    }
    allocator->used.fetch_sub(bytes, std::memory_order_relaxed);
  }
  return fall_back(*allocator, bytes, alignment);
}

void* allocate_zeroed(std::size_t count, std::size_t bytes, std::size_t alignment,
                      AllocatorHandle handle) noexcept {
  std::size_t total = 0;
  if (__builtin_mul_overflow(count, bytes, &total)) {
    total = no_limit;
  }
  void* memory = allocate(total, alignment, handle);
  return memory != nullptr ? std::memset(memory, 0, total) : nullptr;
}

void* reallocate(void* memory, std::size_t bytes, AllocatorHandle handle) noexcept {
  if (memory == nullptr) {
    return allocate(bytes, 1, handle);
  }
  Header& old = header_of(memory);
  const std::size_t old_bytes = old.bytes;
  handle = handle != null_allocator ? handle : old.handle;
  // Within one pool, the old size does not count against the new.
  Allocator* pool = handle == old.handle ? allocator_of(handle) : nullptr;
  if (pool != nullptr) {
    pool->used.fetch_sub(std::exchange(old.bytes, 0), std::memory_order_relaxed);
  }
  void* moved = allocate(bytes, 1, handle);
  if (moved != nullptr) {
    std::memcpy(moved, memory, std::min(bytes, old_bytes));
  }
  if (moved != nullptr || bytes == 0) {
    deallocate(memory);
  } else if (pool != nullptr) {
    pool->used.fetch_add(old.bytes = old_bytes, std::memory_order_relaxed);
  }
  return moved;
}

void deallocate(void* memory) noexcept {
  if (memory == nullptr) {
    return;
  }
  const Header header = header_of(memory);
  if (Allocator* allocator = allocator_of(header.handle)) {
    allocator->used.fetch_sub(header.bytes, std::memory_order_relaxed);
    if (allocator->is_pinned) {
      munlock(header.block, header.block_bytes);
    }
  }
  std::free(header.block);
}

}  // namespace heddle::openmp
