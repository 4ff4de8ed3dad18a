#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "platform/settings.hpp"
#include "platform/topology.hpp"
#include "sched/sleepers.hpp"
#include "sched/worker.hpp"

namespace heddle::sched {

/// The process's workers. It starts on first use and is never destroyed, so that static
/// destructors can use it and `exit` need not stop running tasks. A forked child starts its own.
class Pool {
 public:
  /// Teams bring their own demand for threads, so a pool that they start has none at first.
  enum class Purpose : std::uint8_t { tasks, teams };

  /// Throws `heddle::error` for a bad setting or threads that cannot be created. Nothing is then
  /// left running, and the next call tries again.
  static Pool& instance(Purpose purpose = Purpose::tasks);

  /// Null if it has not started.
  [[nodiscard]] static Pool* running() noexcept;

  Pool(const platform::Settings& settings, Purpose purpose);

  /// Gives every seat a thread that looks for work. Throws `heddle::error` if it cannot.
  void staff();
  [[nodiscard]] bool is_staffed() const noexcept {
    return staffed_.load(std::memory_order_relaxed);
  }

  /// While this is on, every thread's spawns take the out-of-line path. Calls come one at a time.
  void set_watched(bool is_on) noexcept;
  [[nodiscard]] bool is_watched() const noexcept {
    return watched_.load(std::memory_order_relaxed);
  }

  [[nodiscard]] bool has_empty_seats();
  /// Hires the first free worker that `suits`, if there is one. The pool is locked meanwhile.
  Worker* hire_free(const std::function<bool(Worker&)>& suits);
  /// Starts a thread, which is hired already. Throws `heddle::error` if it cannot.
  Worker& hire_new(std::size_t stack_bytes);

  /// Ends the threads that are free and in no roster. A staffed pool then starts new ones.
  void end_free_threads();

  /// The pool's own threads, plus one for the application's.
  [[nodiscard]] std::uint32_t size() const noexcept { return size_; }
  [[nodiscard]] Sleepers& sleepers() noexcept { return sleepers_; }

  /// Gives one of the application's threads a worker, until it ends.
  Worker& admit_this_thread();
  void dismiss_this_thread(Worker& worker) noexcept;

  /// How many workers there are, the application's included. It only grows.
  [[nodiscard]] std::size_t worker_total() const noexcept {
    return worker_total_.load(std::memory_order_relaxed);
  }
  /// For a frozen copy of the process, since it takes no lock.
  [[nodiscard]] const std::deque<Worker>& frozen_workers() const noexcept { return workers_; }
  /// All workers, in the order that `thief` should try them.
  [[nodiscard]] std::vector<Worker*> workers_near(const Worker& thief);
  [[nodiscard]] bool knows_topology() const noexcept { return topology_.has_value(); }

  [[nodiscard]] bool has_process_fence() const noexcept {
    return has_process_fence_.load(std::memory_order_relaxed);
  }
  /// Fences every worker against the requests made so far. Fences are numbered from 1.
  std::uint64_t fence_workers() noexcept;
  [[nodiscard]] std::uint64_t fence_number() const noexcept { return fence_number_.load(); }

 private:
  enum class Launch : std::uint8_t { pending, go, abandoned };

  static void* thread_main(void* worker) noexcept;
  void plan_binding();
  void start_threads();
  Worker& add_thread(std::size_t stack_bytes, bool is_hired);
  [[nodiscard]] bool lacks_seated_thread() const noexcept;
  void live_as(Worker& self) noexcept;
  void bind_this_thread(Worker& worker) const noexcept;
  Worker& add_worker(std::uint32_t seat);

  const std::uint32_t size_;
  std::atomic<bool> has_process_fence_;  // In a pool of one, unknown until it has a thread.
  std::atomic<bool> staffed_;
  std::atomic<bool> watched_{false};  // Read under a worker's lock, which set_watched() takes next.
  const std::vector<int> cpus_;       // Those allowed at the start.
  std::optional<platform::Topology> topology_;
  std::vector<int> cpu_of_seat_;  // Empty when workers are not bound.
  std::atomic<Launch> launch_{Launch::pending};
  std::atomic<std::size_t> worker_total_{0};

  Sleepers sleepers_;
  std::atomic<std::uint64_t> fence_number_{0};

  std::mutex mutex_;               // Guards the rest.
  std::uint32_t own_workers_ = 0;  // Those made for the pool's threads.
  std::vector<Worker*> retired_;   // Of those, the ones that have no thread. Seated ones come last.
  std::deque<Worker> workers_;
  std::vector<Worker*> vacant_;
};

}  // namespace heddle::sched
