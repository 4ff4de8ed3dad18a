// Memory allocators. Every memory space is ordinary memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "openmp/controls.hpp"
#include "openmp/scanner.hpp"

namespace heddle::openmp {

/// `omp_alloctrait_t`.
struct AllocatorTrait {
  // omp.h's numbers.
  enum class Key {
    sync_hint = 1,
    alignment,
    access,
    pool_size,
    fallback,
    fb_data,
    pinned,
    partition
  };

  Key key;
  std::uintptr_t value;
};

/// The null allocator if a trait is not valid.
AllocatorHandle create_allocator(std::span<const AllocatorTrait> traits);
void destroy_allocator(AllocatorHandle handle) noexcept;

/// OMP_ALLOCATOR: a predefined allocator, or a memory space with optional traits.
AllocatorHandle parse_allocator(Scanner& text);

/// The null allocator stands for the calling task's default. Null for zero bytes.
void* allocate(std::size_t bytes, std::size_t alignment, AllocatorHandle handle) noexcept;
void* allocate_zeroed(std::size_t count, std::size_t bytes, std::size_t alignment,
                      AllocatorHandle handle) noexcept;
/// Here the null allocator stands for the one that `memory` came from.
void* reallocate(void* memory, std::size_t bytes, AllocatorHandle handle) noexcept;
void deallocate(void* memory) noexcept;

}  // namespace heddle::openmp
