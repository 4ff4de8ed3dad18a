// When the pool starts, and what `fork` does to it.
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <heddle/detail/loop_work.hpp>
#include <heddle/error.hpp>
#include <heddle/settings.hpp>
#include <mutex>
#include <string>

#include "sched/frames.hpp"
#include "sched/observation.hpp"
#include "sched/pool.hpp"
#include "sched/roster.hpp"

namespace heddle::sched {
namespace {

// All constant-initialised and trivially destroyed, for other objects' constructors and
// destructors.
constinit std::mutex start_mutex;  // Also guards the settings.
constinit std::atomic<Pool*> running_pool{nullptr};
constinit Pool* parent_pool = nullptr;  // Keeps leak checkers from reporting it in a forked child.

/// The child has none of the parent's threads, and its copy of the pool may be in any state.
void forget_pool_in_child() {
  if (Pool* inherited = running_pool.exchange(nullptr)) {
    parent_pool = inherited;
  }
  disown_frames();
  detail::this_thread.worker = nullptr;
  detail::this_thread.request.store(detail::thread_state::raised, std::memory_order_relaxed);
  start_mutex.unlock();
}

[[gnu::constructor]] void watch_for_fork() {
  pthread_atfork([] { start_mutex.lock(); }, [] { start_mutex.unlock(); }, forget_pool_in_child);
}

}  // namespace

Pool& Pool::instance(Purpose purpose) {
  // acquire: pairs with the store below, which follows the pool's construction.
  if (Pool* pool = running_pool.load(std::memory_order_acquire)) {
    return *pool;
  }
  const std::lock_guard guard(start_mutex);
  if (running_pool.load() == nullptr) {
    const platform::Settings settings = platform::read_settings();
    start_observers(settings);
    running_pool.store(new Pool(settings, purpose));
  }
  return *running_pool.load();
}

Pool* Pool::running() noexcept { return running_pool.load(); }

void join_pool_for_teams() {
  if (detail::this_thread.worker == nullptr) {
    Pool::instance(Pool::Purpose::teams).admit_this_thread();
  }
}

void end_free_threads() {
  if (Pool* pool = running_pool.load()) {
    pool->end_free_threads();
  }
}

std::uint32_t planned_workers() {
  const std::lock_guard guard(start_mutex);
  const Pool* pool = running_pool.load();
  return pool != nullptr ? pool->size()
                         : static_cast<std::uint32_t>(platform::read_settings().threads);
}

platform::Settings planned_settings() {
  const std::lock_guard guard(start_mutex);
  return platform::read_settings();
}

}  // namespace heddle::sched

namespace heddle {

void configure(std::string_view name, std::string_view value) {
  const std::lock_guard guard(sched::start_mutex);
  if (sched::running_pool.load() != nullptr) {
    throw error("cannot change " + std::string(name) +
                " now that the workers are running; call heddle::configure before the first task");
  }
  platform::override_setting(name, value);
}

int worker_count() {
  sched::Pool& pool = sched::Pool::instance();
  pool.staff();
  return static_cast<int>(pool.size());
}

std::uint64_t detail::loop_width() {
  const auto workers = static_cast<std::uint64_t>(worker_count());
  return sched::observers.any() ? std::max<std::uint64_t>(workers, 2) : workers;
}

}  // namespace heddle
