// An adaptive task: one thread works through it piece by piece, and thieves split parts off. Each
// part is an adaptive task in its turn.
#include <atomic>
#include <exception>
#include <heddle/adaptive.hpp>
#include <heddle/detail/loop_axis.hpp>
#include <heddle/detail/loop_work.hpp>
#include <heddle/error.hpp>
#include <limits>
#include <list>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "platform/polling.hpp"
#include "sched/frames.hpp"
#include "sched/observation.hpp"
#include "sched/worker.hpp"

namespace heddle::sched {

class AdaptiveTask final : public Source {
 public:
  struct Part {
    void* work = nullptr;
    const AdaptiveTask* from = nullptr;
    std::size_t number = 0;  // A later number is earlier work.
    std::exception_ptr failure{};
  };

  /// Runs `work` and its parts, and returns the first failure. `origin` is null for the whole.
  static std::exception_ptr run(const detail::adaptive_kind& kind, void* work, const Part* origin,
                                Worker& self) {
    const std::unique_ptr<AdaptiveTask, Releaser> task(new AdaptiveTask(kind, work, origin, self));
    const TaskFrame frame(*task, TaskFrame::Role::keeper);
    task->frame_ = &frame;
    std::exception_ptr failure = task->run_pieces();
    task->await_parts();
    return task->join_parts(std::move(failure));
  }

  bool begin_take() noexcept {
    frame_->check_returned();
    if (detail::pending_request() != 0) {
      owner().answer();
      between_pieces();
    }
    lock_.lock();
    taking_ = true;
    return !is_cancelled();
  }

  void end_take(std::uint64_t steps) noexcept {
    const bool was_dry = dry_.load(std::memory_order_relaxed);
    dry_.store(false, std::memory_order_relaxed);
    taking_ = false;
    lock_.unlock();
    if (std::exchange(started_, true)) {
      if (was_dry) {
        offer();
      }
    } else if (detail::pending_request() != 0) {
      owner().answer_with_new_work();
    }
    if (is_observed()) [[unlikely]] {
      emit_event(Event::piece, {address_of(whole_), steps});
      is_in_piece_ = true;
    }
  }

  [[nodiscard]] std::uintptr_t code() const noexcept override {
    return reinterpret_cast<std::uintptr_t>(kind_.run);
  }

  [[nodiscard]] bool has_work() const noexcept override {
    return !dry_.load(std::memory_order_relaxed);
  }

  bool help(Worker& helper) noexcept override {
    Part* part = obtain_part(IfNone::wait);
    const auto has_ended = [this] { return !has_work(); };
    if (part == nullptr && !platform::spin_until(time_to_end, has_ended)) {
      part = obtain_part(IfNone::demand);
    }
    if (part == nullptr) {
      return false;
    }
    {
      const TaskFrame frame(*this, TaskFrame::Role::helper);
      part->failure = run(kind_, part->work, part, helper);
    }
    if (part->failure) {
      const std::lock_guard guard(lock_);
      cancel_before(part->number);
    }
    // seq_cst: releases the part's results, and pairs with PartsWait::ask_to_be_woken().
    if (unfinished_.fetch_sub(1) == 1 && owner_may_sleep_.load()) {
      owner().parker().unpark();
    }
    return true;
  }

 private:
  static constexpr std::size_t all_parts = std::numeric_limits<std::size_t>::max();
  static constexpr int deepest_shuffle = 3;
  /// Work that has nothing to give is usually about to end, and a demand would only slow it.
  static constexpr platform::Patience time_to_end{.spin = std::chrono::microseconds(1)};

  enum class IfNone : std::uint8_t { wait, demand };

  class PartsWait final : public Wait {
   public:
    explicit PartsWait(AdaptiveTask& task) : Wait(&task), task_(task) {}
    bool can_go_on() noexcept override { return task_.unfinished_.load() == 0; }
    void ask_to_be_woken() noexcept override { task_.owner_may_sleep_.store(true); }

   private:
    AdaptiveTask& task_;
  };

  AdaptiveTask(const detail::adaptive_kind& kind, void* work, const Part* origin, Worker& self)
      : kind_(kind),
        work_(work),
        origin_(origin),
        whole_(origin != nullptr ? origin->from->whole_ : work) {
    open(self, enclosing_task(detail::this_thread.top.get()));
  }

  void dispose() noexcept override { delete this; }

  void end_piece() noexcept {
    if (std::exchange(is_in_piece_, false)) {
      trace(Event::end);
    }
  }

  /// To shuffle, the owner plays the thief, and so does later work first.
  void between_pieces() noexcept {
    end_piece();
    const bool may_split = observers.shuffles && started_ && depth() < deepest_shuffle;
    if (may_split && draw_for_shuffle() % 2 == 0) {
      help(owner());
    }
  }

  [[nodiscard]] int depth() const noexcept {
    return origin_ != nullptr ? origin_->from->depth() + 1 : 0;
  }

  /// Afterwards no thief touches the work.
  std::exception_ptr run_pieces() noexcept {
    std::exception_ptr failure;
    try {
      kind_.run(work_, *this, demand(dry_));
    } catch (...) {
      failure = std::current_exception();
    }
    frame_->check_returned();
    end_piece();
    if (!taking_) {
      lock_.lock();
    }
    work_is_open_ = false;
    dry_.store(true, std::memory_order_relaxed);
    if (failure) {
      cancel_before(all_parts);
    }
    lock_.unlock();

    const std::lock_guard guard(owner().lock());
    owner().close(*this);
    return failure;
  }

  void await_parts() noexcept {
    PartsWait wait(*this);
    owner().search().help_during(wait);
  }

  std::exception_ptr join_parts(std::exception_ptr failure) noexcept {
    for (Part& part : parts_) {
      failure = failure ? failure : part.failure;
      try {
        // Cancelled work has gaps, and its result is never used.
        if (!failure && !is_cancelled()) {
          kind_.join(work_, part.work);
        }
      } catch (...) {
        failure = std::current_exception();
      }
      kind_.destroy(part.work);
      part.failure = nullptr;
    }
    return failure;
  }

  /// Whichever thief gets the lock splits once for every thief that is queueing for it.
  Part* obtain_part(IfNone if_none) noexcept {
    thieves_.fetch_add(1, std::memory_order_relaxed);
    const std::lock_guard guard(lock_);
    if (unclaimed_.empty() && work_is_open_) {
      split_for(thieves_.load(std::memory_order_relaxed));
    }
    thieves_.fetch_sub(1, std::memory_order_relaxed);
    if (unclaimed_.empty()) {
      if (if_none == IfNone::demand) {
        dry_.store(true, std::memory_order_relaxed);
      }
      return nullptr;
    }
    Part* part = unclaimed_.back();
    unclaimed_.pop_back();
    return part;
  }

  void split_for(std::size_t thieves) noexcept {
    try {
      for (; thieves > 0; --thieves) {
        void* work = kind_.split(work_, thieves);
        if (work == nullptr) {
          return;
        }
        unclaimed_.push_back(&add_part(work));
        unfinished_.fetch_add(1, std::memory_order_relaxed);
      }
    } catch (...) {
      Part& lost = add_part(nullptr);
      lost.failure = std::current_exception();
      cancel_before(lost.number);
      work_is_open_ = false;
    }
  }

  Part& add_part(void* work) {
    return parts_.emplace_front(Part{.work = work, .from = this, .number = parts_.size()});
  }

  /// Under lock_. Work after a failure is pointless; work before it may fail first, so it goes on.
  void cancel_before(std::size_t number) noexcept {
    if (number > cancelled_before_.load(std::memory_order_relaxed)) {
      cancelled_before_.store(number, std::memory_order_relaxed);
    }
  }

  [[nodiscard]] bool is_cancelled() const noexcept {
    for (const Part* part = origin_; part != nullptr; part = part->from->origin_) {
      if (part->number < part->from->cancelled_before_.load(std::memory_order_relaxed)) {
        return true;
      }
    }
    return false;
  }

  // Read by every part for each piece, so kept away from the lock.
  const detail::adaptive_kind& kind_;
  void* const work_;
  const Part* const origin_;
  const void* const whole_;  // The work that it all began as, which names it in a trace.
  std::atomic<std::size_t> cancelled_before_{0};
  [[maybe_unused]] std::byte padding_[platform::cache_distance]{};

  platform::SpinLock lock_;  // Excludes take() from split(), and guards the next four.
  /// A split gave nothing since the last take. It starts true, so that the owner gets a piece.
  std::atomic<bool> dry_{true};
  bool work_is_open_ = true;
  std::list<Part> parts_;         // Newest first, which is the order of the work.
  std::vector<Part*> unclaimed_;  // Never more than the thieves that are queueing.

  std::atomic<std::size_t> thieves_{0};
  std::atomic<std::size_t> unfinished_{0};
  std::atomic<bool> owner_may_sleep_{false};

  // The owner's alone.
  const TaskFrame* frame_ = nullptr;
  bool started_ = false;
  bool taking_ = false;
  bool is_in_piece_ = false;  // As far as the trace knows.
};

}  // namespace heddle::sched

namespace heddle::detail {

bool begin_take(sched::AdaptiveTask& task) noexcept { return task.begin_take(); }

void end_take(sched::AdaptiveTask& task, std::uint64_t steps) noexcept { task.end_take(steps); }

void run_adaptive(const adaptive_kind& kind, void* work) {
  sched::Worker& self = sched::Worker::current_with_helpers();
  if (sched::is_observed()) [[unlikely]] {
    const sched::Origin origin{.construct = sched::Construct::loop,
                               .code = reinterpret_cast<std::uintptr_t>(kind.run),
                               .caller = sched::address_of(__builtin_return_address(0))};
    sched::observe_fork(work, origin, 0);
  }
  std::exception_ptr failure;
  {
    const sched::UnwindingMark mark(self);
    failure = sched::AdaptiveTask::run(kind, work, nullptr, self);
  }
  sched::trace(sched::Event::resume);
  if (failure) {
    std::rethrow_exception(failure);
  }
}

bool lap_was_brief(std::int64_t& since) noexcept {
  if (sched::is_observed()) [[unlikely]] {
    return false;  // A shuffled order must depend only on its seed.
  }
  const platform::Duration now = platform::Clock::now().time_since_epoch();
  return now - platform::Duration(std::exchange(since, now.count())) < sched::Search::worthwhile;
}

void reject_loop(const char* cause) { throw error(std::string("cannot run a loop: ") + cause); }

}  // namespace heddle::detail
