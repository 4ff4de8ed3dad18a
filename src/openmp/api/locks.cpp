// The lock routines. A lock has 4 bytes or more, and a nestable one 8 or more, in every compiler.
#include <cstring>

#include "openmp/entry.hpp"
#include "openmp/lock.hpp"
#include "openmp/task.hpp"

namespace heddle::openmp {
namespace {

/// The program's variable holds its address.
struct NestLock {
  Lock lock;
  int depth = 0;
  std::atomic<const Task*> owner{nullptr};  // relaxed: a task only asks whether that is itself.

  static NestLock& at(const void* variable) noexcept {
    void* address = nullptr;
    std::memcpy(static_cast<void*>(&address), variable, sizeof address);  // It may be unaligned.
    if (address == nullptr) {
      stop("a nestable lock is used before omp_init_nest_lock, or after omp_destroy_nest_lock");
    }
    return *static_cast<NestLock*>(address);
  }

  static void store(void* address, void* variable) noexcept {
    std::memcpy(variable, static_cast<void*>(&address), sizeof address);
  }

  [[nodiscard]] bool is_mine() const noexcept {
    return owner.load(std::memory_order_relaxed) == &Task::current();
  }

  int deepen() noexcept {
    owner.store(&Task::current(), std::memory_order_relaxed);
    return ++depth;
  }
};

void init_lock(void* variable) { ::new (variable) Lock; }
void destroy_lock(void* /*variable*/) {}
void set_lock(void* variable) { Lock::at(variable).lock(); }
void unset_lock(void* variable) { Lock::at(variable).unlock(); }
int test_lock(void* variable) { return Lock::at(variable).try_lock() ? 1 : 0; }

void init_nest_lock(void* variable) { NestLock::store(new NestLock, variable); }

void destroy_nest_lock(void* variable) {
  delete &NestLock::at(variable);
  NestLock::store(nullptr, variable);
}

void set_nest_lock(void* variable) {
  NestLock& nest = NestLock::at(variable);
  if (!nest.is_mine()) {
    nest.lock.lock();
  }
  nest.deepen();
}

void unset_nest_lock(void* variable) {
  NestLock& nest = NestLock::at(variable);
  if (--nest.depth == 0) {
    nest.owner.store(nullptr, std::memory_order_relaxed);
    nest.lock.unlock();
  }
}

int test_nest_lock(void* variable) {
  NestLock& nest = NestLock::at(variable);
  return nest.is_mine() || nest.lock.try_lock() ? nest.deepen() : 0;
}

}  // namespace

// For C, for Fortran, and for Intel's compilers, which pass a location and a thread first.
#define LOCK_ENTRIES(Result, name, function)                               \
  HEDDLE_ENTRY Result omp_##name(void* lock) { return function(lock); }    \
  HEDDLE_ENTRY Result omp_##name##_(void* lock) { return function(lock); } \
  HEDDLE_ENTRY Result __kmpc_##name(const void*, int, void* lock) { return function(lock); }

LOCK_ENTRIES(void, init_lock, init_lock)
LOCK_ENTRIES(void, init_lock_with_hint, init_lock)
LOCK_ENTRIES(void, destroy_lock, destroy_lock)
LOCK_ENTRIES(void, set_lock, set_lock)
LOCK_ENTRIES(void, unset_lock, unset_lock)
LOCK_ENTRIES(int, test_lock, test_lock)
LOCK_ENTRIES(void, init_nest_lock, init_nest_lock)
LOCK_ENTRIES(void, init_nest_lock_with_hint, init_nest_lock)
LOCK_ENTRIES(void, destroy_nest_lock, destroy_nest_lock)
LOCK_ENTRIES(void, set_nest_lock, set_nest_lock)
LOCK_ENTRIES(void, unset_nest_lock, unset_nest_lock)
LOCK_ENTRIES(int, test_nest_lock, test_nest_lock)

}  // namespace heddle::openmp
