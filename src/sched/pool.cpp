#include "sched/pool.hpp"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <heddle/error.hpp>
#include <string>
#include <system_error>
#include <utility>

#include "platform/cpus.hpp"
#include "platform/errors.hpp"
#include "platform/fence.hpp"
#include "platform/launch.hpp"
#include "sched/observation.hpp"
#include "sched/roster.hpp"
#include "sched/team.hpp"

namespace heddle::sched {
namespace {

/// Gives the worker a thread. Returns an error number.
int create_thread(void* (*body)(void*), Worker& worker, std::size_t wanted = 0) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  std::size_t stack_bytes = 0;
  pthread_attr_getstacksize(&attributes, &stack_bytes);
  stack_bytes = std::max({stack_bytes, least_stack_bytes, wanted});
  pthread_attr_setstacksize(&attributes, stack_bytes);
  worker.employment().stack_bytes = stack_bytes;
  worker.expect_thieves();
  const int fault = pthread_create(&worker.employment().thread, &attributes, body, &worker);
  pthread_attr_destroy(&attributes);
  return fault;
}

[[noreturn]] void reject_thread(std::size_t number, std::uint32_t wanted, int fault) {
  const bool is_seated = number <= wanted;
  throw error("cannot create a thread for worker " + std::to_string(number) +
              (is_seated ? " of " + std::to_string(wanted) : "") + ": " +
              std::generic_category().message(fault) + "; lower " +
              (is_seated ? "HEDDLE_THREADS" : "the number of threads or their stack size") +
              ", or raise the limits on processes and memory");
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

Pool::Pool(const platform::Settings& settings, Purpose purpose)
    : size_(static_cast<std::uint32_t>(settings.threads)),
      has_process_fence_(size_ == 1 || platform::enable_process_fence()),
      staffed_(size_ == 1 || purpose == Purpose::tasks),
      cpus_(platform::allowed_cpus()) {
  const bool bound = settings.binding == platform::Binding::cores;
  if (bound || (size_ > 2 && platform::has_several_memory_nodes())) {
    topology_ = platform::Topology::discover();
  }
  if (bound) {
    plan_binding();
  }
  vacant_.push_back(&add_worker(0));  // So that the application's first thread is worker 0.
  if (is_staffed()) {
    start_threads();
  } else {
    launch_.store(Launch::go);
  }
}

void Pool::plan_binding() {
  if (!topology_) {
    throw error("HEDDLE_BIND=cores needs hwloc; `heddle info` says what to install");
  }
  const std::vector<int> order = topology_->binding_order(cpus_);
  if (order.empty()) {
    throw error("HEDDLE_BIND=cores, but hwloc knows none of this process's CPUs");
  }
  const auto first = static_cast<std::uint32_t>(platform::fair_cpu_share().first);
  for (std::uint32_t seat = 0; seat < size_; ++seat) {
    cpu_of_seat_.push_back(order[(first + seat) % order.size()]);
  }
}

void Pool::start_threads() {
  int fault = 0;
  while (own_workers_ + 1 < size_ && fault == 0) {
    Worker& worker = add_worker(own_workers_ + 1);
    worker.employment().become_free();
    fault = create_thread(thread_main, worker);
    own_workers_ += fault == 0 ? 1 : 0;
  }
  launch_.store(fault == 0 ? Launch::go : Launch::abandoned);
  for (Worker& worker : workers_) {
    worker.parker().unpark();
  }
  if (fault != 0) {
    for (std::uint32_t index = 1; index <= own_workers_; ++index) {
      pthread_join(workers_[index].employment().thread, nullptr);
    }
    reject_thread(own_workers_ + 2, size_, fault);
  }
}

void Pool::staff() {
  if (is_staffed()) {
    return;
  }
  const std::lock_guard guard(mutex_);
  while (lacks_seated_thread()) {
    add_thread(0, false);
  }
  staffed_.store(true, std::memory_order_relaxed);
  for (Worker& worker : workers_) {
    worker.parker().unpark();
  }
}

void Pool::set_watched(bool is_on) noexcept {
  const std::lock_guard guard(mutex_);
  watched_.store(is_on, std::memory_order_relaxed);
  for (Worker& worker : workers_) {
    worker.set_watched(is_on);
  }
}

bool Pool::has_empty_seats() {
  const std::lock_guard guard(mutex_);
  return lacks_seated_thread();
}

/// Under mutex_.
bool Pool::lacks_seated_thread() const noexcept {
  return own_workers_ + 1 < size_ || (!retired_.empty() && retired_.back()->seat() != 0);
}

Worker* Pool::hire_free(const std::function<bool(Worker&)>& suits) {
  const std::lock_guard guard(mutex_);
  for (Worker& worker : workers_) {
    if (worker.employment().is_free() && suits(worker) && worker.employment().try_hire()) {
      return &worker;
    }
  }
  return nullptr;
}

Worker& Pool::hire_new(std::size_t stack_bytes) {
  const std::lock_guard guard(mutex_);
  if (size_ == 1 && own_workers_ == 0) {
    has_process_fence_.store(platform::enable_process_fence(), std::memory_order_relaxed);
  }
  return add_thread(stack_bytes, true);
}

/// Under mutex_.
Worker& Pool::add_thread(std::size_t stack_bytes, bool is_hired) {
  if (retired_.empty()) {
    ++own_workers_;
    retired_.push_back(&add_worker(own_workers_ < size_ ? own_workers_ : 0));
  }
  Worker& worker = *retired_.back();
  Employment& employment = worker.employment();
  employment.begin_hired();
  if (const int fault = create_thread(thread_main, worker, stack_bytes); fault != 0) {
    reject_thread(own_workers_ + 2 - retired_.size(), is_hired ? 0 : size_, fault);
  }
  retired_.pop_back();
  if (!is_hired) {
    employment.become_free();
    worker.parker().unpark();
  }
  return worker;
}

void Pool::end_free_threads() {
  const auto is_unclaimed = [](Worker& worker) {
    return worker.employment().kept_by.load(std::memory_order_relaxed) == nullptr;
  };
  // A thread that ends gives up its own roster, so more may turn up.
  std::vector<Worker*> ended;
  while (Worker* worker = hire_free(is_unclaimed)) {
    worker->employment().post({});
    worker->parker().unpark();
    pthread_join(worker->employment().thread, nullptr);
    ended.push_back(worker);
  }
  const std::lock_guard guard(mutex_);
  retired_.insert(retired_.end(), ended.begin(), ended.end());
  std::ranges::sort(retired_, {}, &Worker::seat);
  while (is_staffed() && lacks_seated_thread()) {
    add_thread(0, false);
  }
}

void* Pool::thread_main(void* worker) noexcept {
  Worker& self = *static_cast<Worker*>(worker);
  Pool& pool = self.pool();
  while (pool.launch_.load() == Launch::pending) {
    self.parker().park();
  }
  if (pool.launch_.load() == Launch::abandoned) {
    return nullptr;
  }
  pthread_setname_np(pthread_self(), ("heddle " + std::to_string(self.id())).c_str());
  pool.bind_this_thread(self);
  self.attach_thread(platform::trace::Role::worker);
  pool.live_as(self);
  self.detach_thread();
  return nullptr;
}

void Pool::live_as(Worker& self) noexcept {
  Employment& employment = self.employment();
  while (true) {
    if (const Posting* posting = employment.posting()) {
      if (posting->team == nullptr) {
        return;
      }
      posting->team->serve(self, posting->rank);
    } else if (self.seat() != 0 && is_staffed() && employment.is_free()) {
      self.search().help_until_hired();
    } else {
      trace(Event::sleep);
      employment.await_posting(self.parker());
      trace(Event::wake);
    }
  }
}

void Pool::bind_this_thread(Worker& worker) const noexcept {
  if (cpu_of_seat_.empty() || worker.seat() == 0) {
    platform::bind_to_cpus(cpus_);  // Its creator may have been bound since the pool started.
  } else if (const int cpu = cpu_of_seat_[worker.seat()]; !platform::bind_to_cpus({&cpu, 1})) {
    platform::warn("cannot bind a worker to CPU " + std::to_string(cpu));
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
  using platform::trace::Role;
  worker.attach_thread(gettid() == getpid() ? Role::main : Role::application);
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
  if (has_process_fence()) {
    platform::process_fence();
  } else {
    platform::full_fence();  // Pairs with Worker::own_state().
  }
  return number;
}

}  // namespace heddle::sched
