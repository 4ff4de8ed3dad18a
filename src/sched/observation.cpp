#include "sched/observation.hpp"

#include "sched/worker.hpp"

namespace heddle::sched {
namespace {

constinit std::uint64_t shuffle_seed = 0;

}  // namespace

constinit Observers observers;

void seed_shuffle(std::uint64_t seed) noexcept { shuffle_seed = seed; }

/// SplitMix64. The standard's 64-bit engine is too large for the thread storage that `dlopen` has.
std::uint64_t draw_for_shuffle() noexcept {
  // By rank, since the threads of a team are not the same in every run.
  thread_local std::uint64_t state = shuffle_seed + (std::uint64_t{Worker::current().rank} << 32U);
  std::uint64_t bits = state += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

void emit_event(Event event, platform::trace::Fields fields) noexcept {
  platform::trace::emit(event, fields);
}

Blocked::Blocked(Reason reason, const void* object) noexcept
    : paused_({.reason = reason, .scope = object}) {
  if (Worker* self = detail::this_thread.worker) {
    self->activity.blocker = {.reason = reason, .object = object};
  }
}

Blocked::~Blocked() {
  if (Worker* self = detail::this_thread.worker) {
    self->activity.blocker.reset();
  }
}

}  // namespace heddle::sched
