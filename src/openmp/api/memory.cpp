// The allocator routines.
#include "openmp/allocators.hpp"
#include "openmp/api/fortran.hpp"
#include "openmp/task.hpp"

namespace heddle::openmp {

HEDDLE_ENTRY AllocatorHandle omp_init_allocator(std::uintptr_t /*space*/, int count,
                                                const AllocatorTrait* traits) {
  return create_allocator({traits, static_cast<std::size_t>(std::max(count, 0))});
}

HEDDLE_ENTRY AllocatorHandle omp_init_allocator_(const std::uintptr_t* space, const int* count,
                                                 const AllocatorTrait* traits) {
  return omp_init_allocator(*space, *count, traits);
}

HEDDLE_ENTRY AllocatorHandle omp_init_allocator_8_(const std::uintptr_t* space,
                                                   const std::int64_t* count,
                                                   const AllocatorTrait* traits) {
  return omp_init_allocator(*space, narrow(*count), traits);
}

HEDDLE_ENTRY void omp_destroy_allocator(AllocatorHandle handle) { destroy_allocator(handle); }
HEDDLE_ENTRY void omp_destroy_allocator_(const AllocatorHandle* handle) {
  destroy_allocator(*handle);
}

HEDDLE_QUERY(AllocatorHandle, omp_get_default_allocator, Task::current().controls().allocator)

HEDDLE_ENTRY void omp_set_default_allocator(AllocatorHandle handle) {
  Task::current().change_controls([&](Controls& controls) {
    controls.allocator = handle != null_allocator ? handle : default_allocator;
  });
}

HEDDLE_ENTRY void omp_set_default_allocator_(const AllocatorHandle* handle) {
  omp_set_default_allocator(*handle);
}

HEDDLE_ENTRY void* omp_alloc(std::size_t bytes, AllocatorHandle handle) {
  return allocate(bytes, 1, handle);
}

HEDDLE_ENTRY void* omp_aligned_alloc(std::size_t alignment, std::size_t bytes,
                                     AllocatorHandle handle) {
  return allocate(bytes, alignment, handle);
}

HEDDLE_ENTRY void* omp_calloc(std::size_t count, std::size_t bytes, AllocatorHandle handle) {
  return allocate_zeroed(count, bytes, 1, handle);
}

HEDDLE_ENTRY void* omp_aligned_calloc(std::size_t alignment, std::size_t count, std::size_t bytes,
                                      AllocatorHandle handle) {
  return allocate_zeroed(count, bytes, alignment, handle);
}

HEDDLE_ENTRY void* omp_realloc(void* memory, std::size_t bytes, AllocatorHandle handle) {
  return reallocate(memory, bytes, handle);
}

HEDDLE_ENTRY void omp_free(void* memory) { deallocate(memory); }

}  // namespace heddle::openmp
