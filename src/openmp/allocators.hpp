// Memory allocators. Every memory space is ordinary memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "openmp/controls.hpp"

namespace heddle::openmp {

/// By handle, from 1.
inline constexpr std::array<std::string_view, 8> allocator_names{
    "omp_default_mem_alloc", "omp_large_cap_mem_alloc", "omp_const_mem_alloc",
    "omp_high_bw_mem_alloc", "omp_low_lat_mem_alloc",   "omp_cgroup_mem_alloc",
    "omp_pteam_mem_alloc",   "omp_thread_mem_alloc"};

/// `omp_alloctrait_t`.
struct AllocatorTrait {
  int key;
  std::uintptr_t value;
};

/// The null allocator if a trait is not valid.
AllocatorHandle create_allocator(std::span<const AllocatorTrait> traits);
void destroy_allocator(AllocatorHandle handle) noexcept;

/// The null allocator stands for the calling task's default. Null for zero bytes.
void* allocate(std::size_t bytes, std::size_t alignment, AllocatorHandle handle) noexcept;
void* allocate_zeroed(std::size_t count, std::size_t bytes, std::size_t alignment,
                      AllocatorHandle handle) noexcept;
/// Here the null allocator stands for the one that `memory` came from.
void* reallocate(void* memory, std::size_t bytes, AllocatorHandle handle) noexcept;
void deallocate(void* memory) noexcept;

}  // namespace heddle::openmp
