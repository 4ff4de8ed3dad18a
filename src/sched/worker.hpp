#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <heddle/detail/task_log.hpp>
#include <optional>
#include <utility>
#include <vector>

#include "platform/clock.hpp"
#include "platform/parker.hpp"
#include "platform/spin_lock.hpp"
#include "platform/trace_format.hpp"
#include "sched/chunks.hpp"
#include "sched/employment.hpp"
#include "sched/offer_list.hpp"
#include "sched/search.hpp"
#include "sched/source.hpp"

namespace heddle::sched {

class Pool;

/// What a worker is doing, besides what its frames say. Only its thread writes this, and only a
/// frozen copy of the process reads it.
struct Activity {
  struct Blocker {
    platform::trace::Reason reason;
    const void* object;
  };

  int system_thread = 0;
  bool is_applications = false;
  const Wait* wait = nullptr;  // While it looks for work within a wait.
  std::optional<Blocker> blocker;
};

/// A thread that runs tasks, as other threads see it: one of the pool's, or one of the
/// application's. It is never freed; when its thread ends, a later thread takes it over.
/// steal.md explains the protocol between a worker and its thieves.
class alignas(platform::cache_distance) Worker {
 public:
  enum class State : std::uint8_t {
    unasked,  // It may have work that only it knows of.
    asked,    // A request is raised, and not yet answered.
    quiet,    // It has no such work, and the request stays raised to catch its next spawn.
  };

  Worker(Pool& pool, std::uint32_t id, std::uint32_t seat);

  /// The calling thread's. Joins the pool and starts it if need be, which may throw.
  static Worker& current() {
    Worker* worker = detail::this_thread.worker;
    return worker != nullptr ? *worker : join_pool();
  }

  /// The same for a thread that is creating work for any idle worker.
  static Worker& current_with_helpers() {
    Worker& self = current();
    if ((detail::pending_request() & detail::thread_state::unstaffed) != 0) [[unlikely]] {
      self.staff_pool();
    }
    return self;
  }

  /// Whether the calling thread has begun to end, or has called `exit`, since it joined the pool.
  [[nodiscard]] static bool thread_is_ending() noexcept;

  // Any thread.

  [[nodiscard]] Pool& pool() const noexcept { return pool_; }
  [[nodiscard]] std::uint32_t id() const noexcept { return id_; }
  [[nodiscard]] std::uint64_t id_bit() const noexcept { return std::uint64_t{1} << (id_ % 64); }
  /// Below the pool's size. The application's threads, and those that only teams use, share seat 0.
  [[nodiscard]] std::uint32_t seat() const noexcept { return seat_; }
  [[nodiscard]] platform::Parker& parker() noexcept { return parker_; }
  [[nodiscard]] Employment& employment() noexcept { return employment_; }
  [[nodiscard]] const Employment& employment() const noexcept { return employment_; }
  [[nodiscard]] ChunkCache& chunks() noexcept { return chunks_; }
  /// Guards the chain of frames against thieves, and the offers.
  [[nodiscard]] platform::SpinLock& lock() noexcept { return lock_; }

  /// Lists one of this worker's sources, and wakes a helper for it.
  void list(Source& source) noexcept;
  /// Under lock(). No helper finds the source afterwards.
  void close(Source& source) noexcept { offers_.close(source); }

  /// For Pool::set_watched().
  void set_watched(bool is_on) noexcept;

  /// Keeps closed graphs for reuse, since building one takes microseconds. False if it has enough.
  bool keep_spare(Source& graph);
  /// Null if it has none.
  Source* take_spare() noexcept;

  // The worker's own thread.

  void attach_thread(platform::trace::Role role) noexcept;
  void detach_thread() noexcept;
  [[nodiscard]] Search& search() noexcept { return search_; }

  /// Before it first leads other threads. Even in a pool of one, it has thieves from then on.
  void expect_thieves() noexcept;

  /// After seeing a request: shares the oldest private work, enough for the idle workers.
  void answer() noexcept;
  /// The same after adding work, which ends a quiet state.
  void answer_with_new_work() noexcept;
  /// Shares all private work, before a wait that may be long.
  void share_everything() noexcept;

  // Thieves.

  [[nodiscard]] State state() const noexcept { return state_.load(std::memory_order_acquire); }
  [[nodiscard]] bool has_offers() const noexcept { return !offers_.looks_empty(); }
  [[nodiscard]] platform::Instant asked_at() const noexcept {
    return asked_at_.load(std::memory_order_relaxed);
  }

  /// See OfferList::claim().
  SourceRef claim(const Worker& helper, const Wait* wait) noexcept;
  void ask(platform::Instant now) noexcept;
  /// Answers in the owner's place, if the request is older than the pool's fence `fence_number`.
  void seize(std::uint64_t fence_number) noexcept;

  /// The CPU that the thread was last seen on.
  std::atomic<int> cpu{-1};
  /// The thread's own. Exceptions that were unwinding when its running task started.
  int outer_exceptions = 0;
  /// The thread's own. Its rank in the innermost team that it belongs to.
  std::uint32_t rank = 0;
  Activity activity;

  /// For a frozen copy of the process. Null if it has no thread.
  [[nodiscard]] const detail::thread_state* thread() const noexcept { return thread_; }

 private:
  struct Shared {
    bool any_work = false;
    bool new_offer = false;
  };

  static Worker& join_pool();
  void staff_pool();
  [[nodiscard]] State own_state() const noexcept;
  void answer_for(std::size_t thieves) noexcept;
  void set_answered(State state) noexcept;
  Shared share_oldest(std::size_t count) noexcept;
  void find_private_work() noexcept;

  Pool& pool_;
  const std::uint32_t id_;
  const std::uint32_t seat_;
  bool has_thieves_;  // The thread's own.

  // What thieves poll. Changes under lock_.
  alignas(platform::cache_distance) platform::SpinLock lock_;
  std::atomic<State> state_{State::quiet};
  std::atomic<platform::Instant> asked_at_{};
  std::uint64_t asked_after_fence_ = 0;
  OfferList offers_;
  detail::thread_state* thread_ = nullptr;
  std::vector<detail::frame*> found_;  // Scratch for share_oldest(), newest first.

  alignas(platform::cache_distance) platform::Parker parker_;
  Employment employment_;
  alignas(platform::cache_distance) ChunkCache chunks_;
  platform::SpinLock spares_lock_;
  std::vector<Source*> spares_;
  alignas(platform::cache_distance) Search search_;
};

/// Tasks may run inside a destructor while an exception unwinds. For as long as this lives, their
/// own scopes do not count that exception, and so still throw their failures.
class UnwindingMark {
 public:
  explicit UnwindingMark(Worker& self) noexcept
      : self_(self), previous_(std::exchange(self.outer_exceptions, std::uncaught_exceptions())) {}
  ~UnwindingMark() { self_.outer_exceptions = previous_; }
  UnwindingMark(const UnwindingMark&) = delete;
  UnwindingMark& operator=(const UnwindingMark&) = delete;

 private:
  Worker& self_;
  int previous_;
};

}  // namespace heddle::sched
