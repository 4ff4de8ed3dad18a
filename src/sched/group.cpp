#include "sched/group.hpp"

#include "sched/wait.hpp"
#include "sched/worker.hpp"

namespace heddle::sched {

class Group::LooseWait final : public Wait {
 public:
  LooseWait(Group& group, const Team& team)
      : Wait(nullptr, {.team = &team, .group = &group}), group_(group) {}

  bool can_go_on() noexcept override { return !group_.has_loose(); }

  // release: publishes `waiter_` to finish_loose().
  void ask_to_be_woken() noexcept override {
    group_.state_.fetch_or(has_sleeper, std::memory_order_release);
  }

 private:
  Group& group_;
};

void Group::finish_loose() noexcept {
  std::size_t state = state_.load(std::memory_order_acquire);
  Worker* sleeper = nullptr;
  do {
    const bool must_wake = state == (one_loose | has_sleeper);
    sleeper = must_wake ? waiter_.load(std::memory_order_relaxed) : nullptr;
  } while (!state_.compare_exchange_weak(state, state - one_loose, std::memory_order_acq_rel));
  if (sleeper != nullptr) {
    sleeper->parker().unpark();
  }
}

void Group::help_with_loose(const Team& team) noexcept {
  Worker& self = Worker::current();
  waiter_.store(&self, std::memory_order_relaxed);
  LooseWait wait(*this, team);
  self.search().help_during(wait);
}

}  // namespace heddle::sched
