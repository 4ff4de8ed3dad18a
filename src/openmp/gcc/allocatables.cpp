// Since GCC 14, Fortran's `deallocate` asks whether memory came from an OpenMP allocator.
#include <mutex>
#include <unordered_set>

#include "openmp/entry.hpp"

namespace heddle::openmp::gcc {
namespace {

constinit std::mutex mutex;

std::unordered_set<void*>& noted() {
  static auto* addresses = new std::unordered_set<void*>;  // Static destructors may need it.
  return *addresses;
}

}  // namespace

HEDDLE_ENTRY void GOMP_add_alloc(void* memory) {
  const std::lock_guard guard(mutex);
  if (memory != nullptr) {
    noted().insert(memory);
  }
}

/// The program is about to free it, so this forgets it too.
HEDDLE_ENTRY bool GOMP_is_alloc(void* memory) {
  const std::lock_guard guard(mutex);
  return noted().erase(memory) > 0;
}

}  // namespace heddle::openmp::gcc
