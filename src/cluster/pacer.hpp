#pragma once

#include <atomic>

#include "platform/clock.hpp"
#include "platform/parker.hpp"

namespace heddle::cluster {

/// Paces the thread that calls MPI. MPI cannot sleep until a message comes, and that thread shares
/// a core with a worker, so it naps between polls: the longer, the less is going on.
class Pacer {
 public:
  enum class Traffic : std::uint8_t {
    none,
    tasks,   // A letter about one will come.
    blocks,  // They move only while both ends poll.
  };

  /// The thread itself, before its first turn.
  static void prepare_thread() noexcept;
  /// After each turn. While a worker has nothing to do, the core is free for polling.
  void rest(bool was_active, Traffic traffic, bool has_free_core) noexcept;

  /// Any thread. The second leaves a short nap alone, so that small tasks go in batches.
  void wake() noexcept { parker_.unpark(); }
  void nudge() noexcept;

 private:
  platform::Parker parker_;
  platform::Instant last_active_ = platform::Clock::now();
  std::atomic<bool> expects_nothing_{true};  // relaxed: a missed nudge costs one nap.
};

}  // namespace heddle::cluster
