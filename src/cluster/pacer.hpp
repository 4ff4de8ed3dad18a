#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "devices/runtime.hpp"
#include "platform/clock.hpp"
#include "platform/parker.hpp"

namespace heddle::cluster {

/// Decides who polls the network, and when. One thread at a time takes a turn.
///
/// MPI cannot sleep until a message comes, so a thread polls, and naps in between: the longer, the
/// less is going on. It shares the workers' cores, and may wait milliseconds for one. So each
/// worker also takes a turn between its tasks.
class Pacer final : public devices::Courier {
 public:
  enum class Traffic : std::uint8_t {
    none,
    tasks,   // A letter about one will come.
    blocks,  // They move only while both ends poll.
  };

  struct Turn {
    bool was_active = false;
    Traffic traffic = Traffic::none;
    bool is_last = false;
  };

  explicit Pacer(std::function<Turn()> take_turn) : take_turn_(std::move(take_turn)) {}

  /// The body of that thread. It returns after the last turn.
  void run(const devices::Runtime& runtime);

  void wake() noexcept override { parker_.unpark(); }
  void nudge() noexcept override;
  void lend_a_hand() noexcept override;

 private:
  void take_turn();

  const std::function<Turn()> take_turn_;
  platform::Parker parker_;
  std::atomic<bool> expects_nothing_{true};  // relaxed: a missed nudge costs one nap.

  std::mutex mutex_;
  Turn latest_;
  platform::Instant last_active_ = platform::Clock::now();
};

}  // namespace heddle::cluster
