// The storage of logs that outgrow their scope's own buffer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <heddle/detail/task_log.hpp>
#include <vector>

#include "platform/spin_lock.hpp"

namespace heddle::sched {

/// Records follow this header. A chunk is freed when nothing reads it any more.
struct alignas(detail::record_alignment) Chunk {
  std::size_t capacity;
  std::uint32_t readers;  // Changed only by whoever consumes the log. The log's head is one.

  [[nodiscard]] std::byte* records() noexcept { return reinterpret_cast<std::byte*>(this + 1); }
};

/// A record that is larger gets a chunk of its own.
inline constexpr std::size_t chunk_bytes = 8192;

/// The bound on tasks in flight: a log with this many chunks makes `spawn` run earlier tasks.
inline constexpr std::uint32_t most_chunks = 128;

/// One worker's spare chunks, so that a steady stream of tasks allocates nothing. Any thread.
class ChunkCache {
 public:
  Chunk* take(std::size_t record_bytes);
  void give_back(Chunk* chunk) noexcept;

 private:
  platform::SpinLock lock_;
  std::vector<Chunk*> spares_;
};

/// If `record` is a link, the chunk that it leads to. Otherwise null.
[[nodiscard]] inline Chunk* linked_chunk(const detail::record& record) noexcept {
  return record.kind == nullptr ? reinterpret_cast<Chunk*>(record.next()) - 1 : nullptr;
}

}  // namespace heddle::sched
