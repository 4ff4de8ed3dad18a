#pragma once

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "platform/parker.hpp"
#include "platform/polling.hpp"

namespace heddle::sched {

class Roster;
class Team;

/// A place in a team. With no team, it tells the thread to end.
struct Posting {
  Team* team;
  std::uint32_t rank;
};

/// Whether a team can have a worker. It must have the whole thread, at once, so only one that is
/// free can be hired.
///
///     busy  <-->  free  -->  hired  -->  posted  -->  free
///
/// The application's threads are always busy.
class Employment {
 public:
  [[nodiscard]] bool is_free() const noexcept { return state() == State::free; }
  [[nodiscard]] bool is_hired() const noexcept { return state() >= State::hired; }

  // A team's leader.

  [[nodiscard]] bool try_hire() noexcept { return leave_free(State::hired); }
  /// For a thread that the leader has just created.
  void begin_hired() noexcept { state_.store(State::hired, std::memory_order_relaxed); }
  /// The leader then unparks the worker.
  void post(Posting posting) noexcept {
    posting_ = posting;
    state_.store(State::posted, std::memory_order_release);  // Pairs with state().
  }

  // The worker.

  [[nodiscard]] bool try_begin_task() noexcept { return leave_free(State::busy); }
  // release: pairs with try_hire(). The worker has finished with its last posting.
  void become_free() noexcept { state_.store(State::free, std::memory_order_release); }

  [[nodiscard]] const Posting* posting() const noexcept {
    return state() == State::posted ? &posting_ : nullptr;
  }
  /// May return early. A team that changes size hires again at once, so this spins a little first.
  void await_posting(platform::Parker& parker) const noexcept {
    const platform::Patience patience{.spin = std::chrono::microseconds(20), .is_crowded = true};
    if (!platform::spin_until(patience, [this] { return posting() != nullptr; })) {
      parker.park();
    }
  }

  /// Set before the worker is first free.
  std::size_t stack_bytes = 0;
  pthread_t thread{};
  /// The roster that counts on getting this thread again. Changed only while it is hired, or by
  /// that roster.
  std::atomic<const Roster*> kept_by{nullptr};

 private:
  enum class State : std::uint8_t { busy, free, hired, posted };

  [[nodiscard]] State state() const noexcept { return state_.load(std::memory_order_acquire); }
  bool leave_free(State next) noexcept {
    State expected = State::free;
    return state_.compare_exchange_strong(expected, next, std::memory_order_acquire);
  }

  std::atomic<State> state_{State::busy};
  Posting posting_{};
};

}  // namespace heddle::sched
