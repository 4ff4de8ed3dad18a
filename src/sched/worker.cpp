#include "sched/worker.hpp"

#include <unistd.h>

#include <algorithm>
#include <limits>
#include <mutex>

#include "platform/fence.hpp"
#include "sched/frames.hpp"
#include "sched/logs.hpp"
#include "sched/observation.hpp"
#include "sched/pool.hpp"
#include "sched/team.hpp"
#include "sched/team_log.hpp"

namespace heddle::sched {
namespace {

using detail::thread_state;

constexpr std::size_t everything = std::numeric_limits<std::size_t>::max();

thread_local constinit bool ending = false;

/// `exit` destroys the calling thread's objects before any static one.
struct EndWatch {
  ~EndWatch() { ending = true; }
};

bool holds_work(frame& entry) noexcept {
  if (has_flag(entry, frame::task)) {
    const auto& task = static_cast<TaskFrame&>(entry);
    return task.role() == TaskFrame::Role::keeper && task.source().has_work();
  }
  auto& log = static_cast<task_log&>(entry);
  return has_flag(log, frame::shared) ? refresh_log(log) : has_unclaimed_tasks(log);
}

/// Nobody could help a team of one. Its tasks still count as work, which keeps the worker from
/// being quiet, and so keeps their creation on the fast path.
bool is_shareable(const frame& entry) noexcept {
  const TeamLog* log = as_team_log(entry);
  return (log == nullptr || log->team->size() > 1) && !observers.keep_tasks_at_home();
}

Source& source_for(frame& entry, Worker& owner) {
  if (has_flag(entry, frame::task)) {
    return static_cast<TaskFrame&>(entry).source();
  }
  auto& log = static_cast<task_log&>(entry);
  return has_flag(log, frame::shared) ? *log.extension.graph : share_log(log, owner);
}

}  // namespace

Worker::Worker(Pool& pool, std::uint32_t id, std::uint32_t seat)
    : pool_(pool), id_(id), seat_(seat), has_thieves_(pool.size() > 1), search_(*this) {}

Worker& Worker::join_pool() { return Pool::instance().admit_this_thread(); }

void Worker::staff_pool() {
  pool_.staff();
  const std::lock_guard guard(lock_);
  thread_->request.fetch_and(~thread_state::unstaffed, std::memory_order_relaxed);
}

void Worker::expect_thieves() noexcept {
  if (!std::exchange(has_thieves_, true)) {
    const std::lock_guard guard(lock_);
    if (thread_ != nullptr) {
      set_answered(State::unasked);
    }
  }
}

bool Worker::thread_is_ending() noexcept { return ending; }

void Worker::attach_thread(platform::trace::Role role) noexcept {
  thread_local const EndWatch watch;
  activity.system_thread = gettid();
  activity.is_applications = role != platform::trace::Role::worker;
  platform::trace::emit(Event::thread, {field(role), id_});
  const std::lock_guard guard(lock_);
  thread_ = &detail::this_thread;
  thread_->worker = this;
  set_answered(State::quiet);
}

void Worker::detach_thread() noexcept {
  platform::trace::end_thread();
  const std::lock_guard guard(lock_);
  state_.store(State::quiet, std::memory_order_release);  // Thieves now leave thread_ alone.
  thread_->request.store(thread_state::raised, std::memory_order_relaxed);
  thread_->worker = nullptr;
  thread_ = nullptr;
}

void Worker::list(Source& source) noexcept {
  std::unique_lock guard(lock_);
  const bool added = offers_.add(source);
  guard.unlock();
  if (added) {
    pool_.sleepers().notify_offer();
  }
}

void Worker::set_watched(bool is_on) noexcept {
  const std::lock_guard guard(lock_);
  if (thread_ != nullptr) {
    const std::uint32_t others =
        thread_->request.load(std::memory_order_relaxed) & ~thread_state::watched;
    thread_->request.store(others | (is_on ? thread_state::watched : 0), std::memory_order_relaxed);
  }
}

bool Worker::keep_spare(Source& graph) {
  constexpr std::size_t most_spares = 32;
  const std::lock_guard guard(spares_lock_);
  if (spares_.size() == most_spares || observers.finds_races) {
    return false;
  }
  spares_.push_back(&graph);
  return true;
}

Source* Worker::take_spare() noexcept {
  const std::lock_guard guard(spares_lock_);
  if (spares_.empty()) {
    return nullptr;
  }
  Source* graph = spares_.back();
  spares_.pop_back();
  return graph;
}

SourceRef Worker::claim(const Worker& helper, const Wait* wait) noexcept {
  if (observers.keep_tasks_at_home() && &helper != this) {
    return nullptr;
  }
  const std::lock_guard guard(lock_);
  return offers_.claim(helper, wait);
}

void Worker::ask(platform::Instant now) noexcept {
  const std::lock_guard guard(lock_);
  if (state() == State::unasked) {
    asked_at_.store(now, std::memory_order_relaxed);
    state_.store(State::asked, std::memory_order_relaxed);
    // seq_cst: the request is visible before the number is read, and so before any later fence.
    thread_->request.fetch_or(thread_state::raised, std::memory_order_seq_cst);
    asked_after_fence_ = pool_.fence_number();
  }
}

void Worker::seize(std::uint64_t fence_number) noexcept {
  std::unique_lock guard(lock_);
  if (state() != State::asked || asked_after_fence_ >= fence_number) {
    return;
  }
  const Shared shared = share_oldest(everything);
  if (shared.any_work) {
    asked_at_.store(platform::Clock::now(), std::memory_order_relaxed);
  } else {
    // release: pairs with answer(), which skips the lock. This thief has left the frames.
    state_.store(State::quiet, std::memory_order_release);
  }
  guard.unlock();
  if (shared.new_offer) {
    pool_.sleepers().notify_offer();
  }
}

Worker::State Worker::own_state() const noexcept {
  if (!pool_.has_process_fence()) {
    platform::full_fence();  // The request then never drops, and the owner fences for itself.
  }
  return state();
}

void Worker::answer() noexcept {
  if (own_state() == State::asked) {
    answer_for(pool_.sleepers().idle_count());
  }
}

void Worker::answer_with_new_work() noexcept {
  if (own_state() != State::unasked) {
    answer_for(pool_.sleepers().idle_count());
  }
}

void Worker::share_everything() noexcept {
  if (state() != State::quiet && has_thieves_) {
    answer_for(everything);
  }
}

void Worker::answer_for(std::size_t thieves) noexcept {
  std::unique_lock guard(lock_);
  const Shared shared = share_oldest(std::max<std::size_t>(thieves, 1));
  set_answered(shared.any_work ? State::unasked : State::quiet);
  guard.unlock();
  // Even with no new offer: a worker that is no longer quiet needs someone awake to ask it again.
  if (shared.any_work) {
    pool_.sleepers().notify_offer();
  }
}

void Worker::set_answered(State state) noexcept {
  const bool raised = has_thieves_ && (state == State::quiet || !pool_.has_process_fence());
  state_.store(has_thieves_ ? state : State::unasked, std::memory_order_release);
  thread_->request.store((raised ? thread_state::raised : 0) |
                             (pool_.is_staffed() ? 0 : thread_state::unstaffed) |
                             (pool_.is_watched() ? thread_state::watched : 0) |
                             (observers.any() ? thread_state::observed | thread_state::raised : 0),
                         std::memory_order_relaxed);
}

Worker::Shared Worker::share_oldest(std::size_t count) noexcept {
  find_private_work();
  Shared shared{.any_work = !found_.empty()};
  for (auto entry = found_.rbegin(); entry != found_.rend() && count > 0; ++entry) {
    detail::protocol_step();
    if (is_shareable(**entry) && offers_.add(source_for(**entry, *this))) {
      shared.new_offer = true;
      // Idle workers cannot take a team's tasks, so their number says nothing of the demand.
      count = has_flag(**entry, frame::team) && count < everything / 2 ? 0 : count - 1;
    }
  }
  return shared;
}

void Worker::find_private_work() noexcept {
  found_.clear();
  TaskFrame* clean_from = nullptr;
  for (frame* entry = thread_->top.observe(); entry != nullptr; entry = entry->below) {
    detail::protocol_step();
    if (has_flag(*entry, frame::forked)) {
      continue;
    }
    if (holds_work(*entry)) {
      found_.push_back(entry);
      clean_from = nullptr;
    }
    if (has_flag(*entry, frame::task)) {
      auto* task = static_cast<TaskFrame*>(entry);
      clean_from = clean_from != nullptr ? clean_from : task;
      if (task->nothing_below) {
        break;
      }
    }
  }
  if (clean_from != nullptr) {
    clean_from->nothing_below = true;
  }
}

}  // namespace heddle::sched

namespace heddle::detail {

void answer_request() noexcept {
  if (this_thread.worker != nullptr) {
    this_thread.worker->answer();
  }
}

}  // namespace heddle::detail
