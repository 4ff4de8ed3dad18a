#include "sched/observation.hpp"

#include <random>

#include "sched/worker.hpp"

namespace heddle::sched {
namespace {

constinit std::uint64_t shuffle_seed = 0;

}  // namespace

constinit Observers observers;

void seed_shuffle(std::uint64_t seed) noexcept { shuffle_seed = seed; }

std::uint64_t draw_for_shuffle() noexcept {
  // By rank, since the threads of a team are not the same in every run.
  thread_local std::mt19937_64 generator(shuffle_seed +
                                         (std::uint64_t{Worker::current().rank} << 32U));
  return generator();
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
