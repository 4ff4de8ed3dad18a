#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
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
  /// Throws `heddle::error` for a bad setting or threads that cannot be created. Nothing is then
  /// left running, and the next call tries again.
  static Pool& instance();

  explicit Pool(const platform::Settings& settings);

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
  /// All workers, in the order that `thief` should try them.
  [[nodiscard]] std::vector<Worker*> workers_near(const Worker& thief);
  [[nodiscard]] bool knows_topology() const noexcept { return topology_.has_value(); }

  [[nodiscard]] bool has_process_fence() const noexcept { return has_process_fence_; }
  /// Fences every worker against the requests made so far. Fences are numbered from 1.
  std::uint64_t fence_workers() noexcept;
  [[nodiscard]] std::uint64_t fence_number() const noexcept { return fence_number_.load(); }

 private:
  enum class Launch : std::uint8_t { pending, go, abandoned };

  static void* thread_main(void* worker) noexcept;
  void plan_binding();
  void start_threads();
  void bind_this_thread(Worker& worker) const noexcept;
  Worker& add_worker(std::uint32_t seat);

  const std::uint32_t size_;
  const bool has_process_fence_;
  std::optional<platform::Topology> topology_;
  std::vector<int> cpu_of_seat_;  // Empty when workers are not bound.
  std::atomic<Launch> launch_{Launch::pending};
  std::atomic<std::size_t> worker_total_{0};

  Sleepers sleepers_;
  std::atomic<std::uint64_t> fence_number_{0};

  std::mutex mutex_;  // Guards the two lists.
  std::deque<Worker> workers_;
  std::vector<Worker*> vacant_;
};

}  // namespace heddle::sched
