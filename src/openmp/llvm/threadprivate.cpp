// `threadprivate` for compilers that do not use the platform's thread-local storage.
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "openmp/affinity.hpp"
#include "openmp/llvm/abi.hpp"

namespace heddle::openmp::llvm {
namespace {

using Constructor = void* (*)(void*);
using Destructor = void (*)(void*);

struct Original {
  Constructor construct = nullptr;
  Destructor destroy = nullptr;
  std::vector<std::byte> first_value;  // As it was when any thread first used it.
};

constinit std::mutex mutex;

/// By the address of the main thread's copy, which is the variable itself. Never destroyed.
std::map<void*, Original>& variables() {
  static auto* all = new std::map<void*, Original>;
  return *all;
}

const Original& note_use(void* original, std::size_t bytes) {
  const std::lock_guard guard(mutex);
  Original& variable = variables()[original];
  if (variable.first_value.empty()) {
    const auto* first = static_cast<const std::byte*>(original);
    variable.first_value.assign(first, first + bytes);
  }
  return variable;
}

/// A thread's own.
class Copies {
 public:
  ~Copies() {
    for (const auto& [original, copy] : all_) {
      if (copy.memory != original) {
        if (copy.destroy != nullptr) {
          copy.destroy(copy.memory);
        }
        std::free(copy.memory);
      }
    }
  }

  void* find(void* original, std::size_t bytes) {
    const auto found = all_.find(original);
    return found != all_.end() ? found->second.memory : add(original, bytes);
  }

 private:
  struct Copy {
    void* memory;
    Destructor destroy;
  };

  void* add(void* original, std::size_t bytes) {
    const Original& variable = note_use(original, bytes);
    void* memory = is_main_thread() ? original : Block({bytes, platform::cache_distance}).release();
    all_[original] = {.memory = memory, .destroy = variable.destroy};
    if (memory != original && variable.construct != nullptr) {
      variable.construct(memory);
    } else if (memory != original) {
      std::memcpy(memory, variable.first_value.data(), variable.first_value.size());
    }
    return memory;
  }

  std::unordered_map<void*, Copy> all_;
};

/// The main thread's is never destroyed, since static destructors may use it.
Copies& own_copies() {
  thread_local Copies* const copies = [] {
    if (is_main_thread()) {
      return new Copies;
    }
    thread_local const auto owned = std::make_unique<Copies>();  // Thread storage is scarce.
    return owned.get();
  }();
  return *copies;
}

}  // namespace

HEDDLE_ENTRY void __kmpc_threadprivate_register(const Location*, void* original,
                                                Constructor construct, void* /*copy*/,
                                                Destructor destroy) {
  const std::lock_guard guard(mutex);
  variables()[original].construct = construct;
  variables()[original].destroy = destroy;
}

HEDDLE_ENTRY void* __kmpc_threadprivate(const Location*, ThreadId, void* original,
                                        std::size_t bytes) {
  return own_copies().find(original, bytes);
}

HEDDLE_ENTRY void* __kmpc_threadprivate_cached(const Location*, ThreadId, void* original,
                                               std::size_t bytes) {
  return own_copies().find(original, bytes);
}

}  // namespace heddle::openmp::llvm
