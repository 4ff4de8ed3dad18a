#include "sched/search.hpp"

#include <sched.h>

#include <algorithm>

#include "platform/spin_lock.hpp"
#include "sched/observation.hpp"
#include "sched/pool.hpp"
#include "sched/team.hpp"
#include "sched/worker.hpp"

namespace heddle::sched {
namespace {

using namespace std::chrono_literals;
using platform::Clock;
using platform::Duration;
using platform::Instant;
using State = Worker::State;

/// Waking a sleeper takes tens of microseconds, so a worker first spins for a few times that.
constexpr Duration first_spin = 200us;
/// After a rest: long enough to ask, give up on the answer, and seize.
constexpr Duration later_spin = 30us;
/// Bounds how long a ready task can go unseen by an idle worker.
constexpr Duration nap_length = 250us;
/// A victim that answers at all does so in about this time.
constexpr Duration answer_time = 2us;
/// A victim silent for this long is taken to be in a long call.
constexpr Duration silence = 10us;

}  // namespace

void Search::help_until_hired() noexcept {
  Sleepers& sleepers = self_.pool().sleepers();
  Employment& employment = self_.employment();
  while (!employment.is_hired()) {
    self_.share_everything();
    sleepers.start_searching();
    SourceRef source = find_work(nullptr);
    sleepers.found_work();
    if (source && employment.try_begin_task()) {
      serve(std::move(source));
      employment.become_free();
    }
  }
}

void Search::help_during(Wait& wait) noexcept {
  while (!wait.can_go_on()) {
    self_.share_everything();
    self_.activity.wait = &wait;
    SourceRef source = find_work(&wait);
    self_.activity.wait = nullptr;
    // Checked again: what turns up once a barrier is complete belongs to the code after it.
    if (source && !wait.can_go_on()) {
      serve(std::move(source));
    }
  }
}

const std::vector<Worker*>& Search::everyone() {
  refresh_victims(false);
  return victims_;
}

bool Search::is_over(Wait* wait) const noexcept {
  return wait != nullptr ? wait->can_go_on() : self_.employment().is_hired();
}

Duration Search::spin_time(const Wait* wait) const noexcept {
  if (wait != nullptr && wait->team() != nullptr) {
    return std::max(wait->team()->patience().spin, later_spin);
  }
  return absence_ < nap_length ? first_spin : later_spin;
}

SourceRef Search::find_work(Wait* wait) noexcept {
  const Team* team = wait != nullptr ? wait->team() : nullptr;
  platform::Spinner spinner(team != nullptr && team->patience().is_crowded);
  bool woken_for_nothing = false;
  Instant rest_at = Clock::now() + spin_time(wait);
  while (!is_over(wait)) {
    const Instant now = Clock::now();
    if (now >= away_until_) {
      refresh_victims(false);
      if (SourceRef source = claim_offer(wait)) {
        return source;
      }
      ask_nearest(wait, now);
      seize_from_silent(wait, now);
    }
    if (now < rest_at) {
      spinner.pause();
      continue;
    }
    trace(Event::sleep);
    // Every offer wakes a waiter. One that had no use for the last naps instead.
    const bool slept =
        wait == nullptr ? try_sleep_idle() : !woken_for_nothing && try_sleep_waiting(*wait);
    if (!slept) {
      nap(wait);
    }
    trace(Event::wake);
    woken_for_nothing = slept;
    away_until_ = {};
    refresh_victims(true);
    if (!slept) {
      ask_everyone(wait);
    }
    rest_at = Clock::now() + later_spin;
  }
  return nullptr;
}

SourceRef Search::claim_offer(const Wait* wait) noexcept {
  for (Worker* victim : victims_) {
    if (victim->has_offers()) {
      if (SourceRef source = victim->claim(self_, wait)) {
        return source;
      }
    }
  }
  return nullptr;
}

void Search::serve(SourceRef source) noexcept {
  asked_ = nullptr;
  if (&source->owner() != &self_) {
    trace(Event::steal, source->owner().id());
  }
  const Instant start = Clock::now();
  const bool helped = source->help(self_);
  const Instant now = Clock::now();
  if (helped && now - start >= worthwhile) {
    forget_absence();
  } else {
    back_off(now);
  }
}

void Search::back_off(Instant now) noexcept {
  absence_ = std::clamp<Duration>(absence_ * 2, 250ns, nap_length);
  away_until_ = now + absence_;
}

bool Search::may_hide_work(const Worker& victim, const Wait* wait) const noexcept {
  return &victim != &self_ && victim.state() != State::quiet &&
         (wait == nullptr || wait->may_involve(victim));
}

void Search::ask_nearest(const Wait* wait, Instant now) noexcept {
  if (asked_ != nullptr) {
    const State state = asked_->state();
    if (state == State::asked && now - asked_->asked_at() < answer_time) {
      return;
    }
    const bool offer_is_new = asked_->has_offers() && wait == nullptr;
    asked_ = nullptr;
    if (state == State::unasked) {
      if (!offer_is_new) {
        back_off(now);  // It shared something, which was gone before this thief arrived.
      }
      return;
    }
  }
  for (Worker* victim : victims_) {
    if (may_hide_work(*victim, wait) && victim->state() == State::unasked) {
      victim->ask(now);
      asked_ = victim;
      return;
    }
  }
}

void Search::ask_everyone(const Wait* wait) noexcept {
  const Instant now = Clock::now();
  for (Worker* victim : victims_) {
    if (may_hide_work(*victim, wait)) {
      victim->ask(now);
    }
  }
}

void Search::seize_from_silent(const Wait* wait, Instant now) noexcept {
  std::uint64_t fence_number = 0;
  for (Worker* victim : victims_) {
    const bool asked = may_hide_work(*victim, wait) && victim->state() == State::asked;
    if (asked && now - victim->asked_at() >= silence) {
      if (fence_number == 0) {
        fence_number = self_.pool().fence_workers();
      }
      victim->seize(fence_number);
    }
  }
}

bool Search::try_sleep_idle() noexcept {
  Sleepers& sleepers = self_.pool().sleepers();
  if (sleepers.prepare_sleep(self_)) {
    refresh_victims(false);
    const auto may_have_work = [this](const Worker* victim) {
      return may_hide_work(*victim, nullptr) || victim->has_offers();
    };
    if (std::ranges::any_of(victims_, may_have_work)) {
      sleepers.cancel_sleep(self_);
      return false;
    }
  }
  sleepers.sleep(self_);
  return true;
}

bool Search::try_sleep_waiting(Wait& wait) noexcept {
  Sleepers& sleepers = self_.pool().sleepers();
  wait.ask_to_be_woken();
  sleepers.add_waiter(self_);
  refresh_victims(false);
  const auto hides_work = [&](const Worker* victim) { return may_hide_work(*victim, &wait); };
  // Claiming also unlists dry sources, the waiter's own included, so their next work is an offer.
  const bool nothing_to_do =
      std::ranges::none_of(victims_, hides_work) && !claim_offer(&wait) && !wait.can_go_on();
  if (nothing_to_do) {
    self_.parker().park();
  }
  sleepers.remove_waiter(self_);
  return nothing_to_do;
}

void Search::nap(Wait* wait) noexcept {
  if (wait != nullptr) {
    wait->ask_to_be_woken();
    if (wait->can_go_on()) {
      return;
    }
  }
  self_.parker().park_for(nap_length);
}

void Search::refresh_victims(bool may_have_moved) {
  Pool& pool = self_.pool();
  const bool moved = may_have_moved && pool.knows_topology();
  if (moved || victims_.size() != pool.worker_total()) {
    self_.cpu.store(sched_getcpu(), std::memory_order_relaxed);
    victims_ = pool.workers_near(self_);
  }
}

}  // namespace heddle::sched
