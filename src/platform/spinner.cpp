#include "platform/spinner.hpp"

#include <sched.h>

#include "platform/clock.hpp"

namespace heddle::platform {
namespace {

using namespace std::chrono_literals;

/// A yield that takes less has run nobody else.
constexpr Duration shortest_turn = 4us;
/// One that takes more has lost a time slice, to a thread that does not yield.
constexpr Duration longest_turn = 500us;

/// This thread shares its core with one that yields too, as those of two busy programs do.
thread_local constinit bool takes_turns = false;

}  // namespace

Spinner::Spinner(bool is_crowded) noexcept
    : spins_(takes_turns ? spins_per_yield - 1 : 0), is_crowded_(is_crowded) {}

void Spinner::yield() noexcept {
  const Instant start = Clock::now();
  sched_yield();
  const Duration turn = Clock::now() - start;
  takes_turns = turn > shortest_turn && turn < longest_turn;
  spins_ = takes_turns ? spins_per_yield - 1 : 0;
}

}  // namespace heddle::platform
