#include "sched/chunks.hpp"

#include <algorithm>
#include <mutex>
#include <new>

#include "sched/observation.hpp"

namespace heddle::sched {
namespace {

constexpr std::size_t most_spare_chunks = std::size_t{2} * most_chunks;

}  // namespace

Chunk* ChunkCache::take(std::size_t record_bytes) {
  const std::size_t capacity = std::max(record_bytes, chunk_bytes);
  void* memory = nullptr;
  if (capacity == chunk_bytes) {
    const std::lock_guard guard(lock_);
    if (!spares_.empty()) {
      memory = spares_.back();
      spares_.pop_back();
    }
  }
  if (memory == nullptr) {
    memory = ::operator new(sizeof(Chunk) + capacity + detail::task_log::link_bytes);
  }
  return ::new (memory) Chunk{.capacity = capacity, .readers = 1};
}

void ChunkCache::give_back(Chunk* chunk) noexcept {
  // To ThreadSanitizer, scopes that used a chunk in turn would seem to conflict.
  if (chunk->capacity == chunk_bytes && !observers.finds_races) {
    const std::lock_guard guard(lock_);
    if (spares_.size() < most_spare_chunks) {
      spares_.push_back(chunk);
      return;
    }
  }
  ::operator delete(chunk);
}

}  // namespace heddle::sched
