#include "sched/pool.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <heddle/error.hpp>
#include <string>
#include <system_error>
#include <utility>

#include "platform/cpus.hpp"
#include "platform/errors.hpp"
#include "platform/fence.hpp"

namespace heddle::sched {
namespace {

/// Tasks nest as deeply on a worker as on the main thread, even where the default is small.
constexpr std::size_t least_stack_bytes = std::size_t{16} << 20U;

int create_thread(pthread_t& thread, void* (*body)(void*), void* argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  std::size_t stack_bytes = 0;
  pthread_attr_getstacksize(&attributes, &stack_bytes);
  pthread_attr_setstacksize(&attributes, std::max(stack_bytes, least_stack_bytes));
  const int fault = pthread_create(&thread, &attributes, body, argument);
  pthread_attr_destroy(&attributes);
  return fault;
}

/// Its destructor runs when a thread ends, after those of the thread's `thread_local` objects.
pthread_key_t thread_end_key() {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, [](void* /*value*/) {
      if (Worker* worker = detail::this_thread.worker) {
        worker->pool().dismiss_this_thread(*worker);
      }
    });
    return created;
  }();
  return key;
}

}  // namespace

Pool::Pool(const platform::Settings& settings)
    : size_(static_cast<std::uint32_t>(settings.threads)),
      has_process_fence_(size_ == 1 || platform::enable_process_fence()) {
  const bool bound = settings.binding == platform::Binding::cores;
  if (bound || (size_ > 2 && platform::has_several_memory_nodes())) {
    topology_ = platform::Topology::discover();
  }
  if (bound) {
    plan_binding();
  }
  start_threads();
}

void Pool::plan_binding() {
  if (!topology_) {
    throw error("HEDDLE_BIND=cores needs hwloc; `heddle info` says what to install");
  }
  const std::vector<int> order = topology_->binding_order(platform::allowed_cpus());
  if (order.empty()) {
    throw error("HEDDLE_BIND=cores, but hwloc knows none of this process's CPUs");
  }
  for (std::uint32_t seat = 0; seat < size_; ++seat) {
    cpu_of_seat_.push_back(order[seat % order.size()]);
  }
}

void Pool::start_threads() {
  std::vector<pthread_t> threads;
  threads.reserve(size_);
  int fault = 0;
  for (std::uint32_t seat = 1; seat < size_ && fault == 0; ++seat) {
    pthread_t thread{};
    fault = create_thread(thread, thread_main, &add_worker(seat));
    if (fault == 0) {
      threads.push_back(thread);
    }
  }
  launch_.store(fault == 0 ? Launch::go : Launch::abandoned);
  for (Worker& worker : workers_) {
    worker.parker().unpark();
  }
  for (const pthread_t thread : threads) {
    fault == 0 ? pthread_detach(thread) : pthread_join(thread, nullptr);
  }
  if (fault != 0) {
    throw error("cannot create a thread for worker " + std::to_string(threads.size() + 2) + " of " +
                std::to_string(size_) + ": " + std::generic_category().message(fault) +
                "; lower HEDDLE_THREADS, or raise the limits on processes and memory");
  }
}

void* Pool::thread_main(void* worker) noexcept {
  Worker& self = *static_cast<Worker*>(worker);
  const Pool& pool = self.pool();
  while (pool.launch_.load() == Launch::pending) {
    self.parker().park();
  }
  if (pool.launch_.load() == Launch::abandoned) {
    return nullptr;
  }
  pthread_setname_np(pthread_self(), ("heddle " + std::to_string(self.seat())).c_str());
  pool.bind_this_thread(self);
  self.attach_thread();
  self.search().help_forever();
}

void Pool::bind_this_thread(Worker& worker) const noexcept {
  if (!cpu_of_seat_.empty() && !platform::bind_to_cpu(cpu_of_seat_[worker.seat()])) {
    platform::warn("cannot bind a worker to CPU " + std::to_string(cpu_of_seat_[worker.seat()]));
  }
  worker.cpu.store(sched_getcpu(), std::memory_order_relaxed);
}

Worker& Pool::add_worker(std::uint32_t seat) {
  Worker& worker = workers_.emplace_back(*this, static_cast<std::uint32_t>(workers_.size()), seat);
  worker_total_.store(workers_.size(), std::memory_order_relaxed);
  return worker;
}

Worker& Pool::admit_this_thread() {
  const std::lock_guard guard(mutex_);
  if (vacant_.empty()) {
    vacant_.push_back(&add_worker(0));
  }
  Worker& worker = *vacant_.back();
  vacant_.pop_back();
  pthread_setspecific(thread_end_key(), &worker);
  // The application's threads keep their affinity, which the threads that they create inherit.
  worker.cpu.store(sched_getcpu(), std::memory_order_relaxed);
  worker.attach_thread();
  return worker;
}

void Pool::dismiss_this_thread(Worker& worker) noexcept {
  worker.detach_thread();
  const std::lock_guard guard(mutex_);
  vacant_.push_back(&worker);
}

std::vector<Worker*> Pool::workers_near(const Worker& thief) {
  const int own_cpu = thief.cpu.load(std::memory_order_relaxed);
  const std::lock_guard guard(mutex_);
  std::vector<std::pair<int, std::size_t>> ranked;
  ranked.reserve(workers_.size());
  // Counting from the thief spreads thieves over victims that are equally near.
  const auto at = [&](std::size_t step) {
    return &workers_[(thief.id() + step) % workers_.size()];
  };
  for (std::size_t step = 1; step <= workers_.size(); ++step) {
    const int cpu = at(step)->cpu.load(std::memory_order_relaxed);
    ranked.emplace_back(topology_ ? topology_->distance(own_cpu, cpu) : 0, step);
  }
  std::ranges::sort(ranked);
  std::vector<Worker*> order;
  order.reserve(ranked.size());
  for (const auto& [distance, step] : ranked) {
    order.push_back(at(step));
  }
  return order;
}

std::uint64_t Pool::fence_workers() noexcept {
  const std::uint64_t number = fence_number_.fetch_add(1) + 1;
  if (has_process_fence_) {
    platform::process_fence();
  } else {
    platform::full_fence();  // Pairs with Worker::own_state().
  }
  return number;
}

}  // namespace heddle::sched
