#include "devices/employer.hpp"

#include <utility>

#include "devices/runtime.hpp"

namespace heddle::devices {
namespace {

/// After a shorter task, polling the network would be a large part of the cost.
constexpr double least_seconds_to_poll = 50e-6;

}  // namespace

thread_local constinit Employer::Running Employer::running_;

Employer::Running Employer::running() noexcept { return running_; }

bool Employer::run_next(sched::TaskFrame& frame, const policy::Board::Filter& suits,
                        const std::function<void()>& withdraw) noexcept {
  std::unique_ptr<Task> task;
  {
    Runtime::Lock lock(runtime);
    task.reset(static_cast<Task*>(lock->take_for_host(*this, suits)));
    if (!task) {
      withdraw();
      return false;
    }
    lock.await(lock->directory.pin(task->moved));
    if (const auto failure = task->failure ? nullptr : lock.bring_home(task->moved, this)) {
      task->failure = in_context(failure, task->title() + " cannot get its data");
    }
  }
  run(*task, frame);
  {
    Runtime::Lock lock(runtime);
    lock->directory.forget_clean(task->moved);
    lock->directory.homes.unpin(task->moved);
    // Even after a failure, since they are freed.
    lock.await(lock->directory.invalidate(task->partials));
    lock->finish(*task, policy::Scheduler::Outcome::done, task->seconds);
  }
  Runtime& same_runtime = runtime;
  Courier* const courier = task->seconds >= least_seconds_to_poll ? runtime.courier() : nullptr;
  std::vector<policy::Job*> released;
  conclude(std::move(task), released);
  same_runtime.submit(released, data::host);
  if (courier != nullptr) {
    courier->lend_a_hand();
  }
  return true;
}

void Employer::run(Task& task, sched::TaskFrame& frame) noexcept {
  const Running outer = std::exchange(running_, {.task = &task, .frame = &frame});
  const std::size_t newly_busy = outer.task == nullptr ? 1 : 0;
  runtime.busy_workers.fetch_add(newly_busy, std::memory_order_relaxed);
  const double start = Runtime::now();
  const bool is_typical = task.run_on_host(frame);
  task.seconds = is_typical ? std::optional(Runtime::now() - start) : std::nullopt;
  runtime.busy_workers.fetch_sub(newly_busy, std::memory_order_relaxed);
  frame.check_returned();
  running_ = outer;
}

}  // namespace heddle::devices
