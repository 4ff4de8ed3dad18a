#include "devices/scope.hpp"

#include <algorithm>
#include <utility>

#include "devices/runtime.hpp"

namespace heddle::devices {
namespace {

using data::Motion;

/// The innermost dispatched task that this thread is running.
struct Running {
  const Task* task = nullptr;
  const sched::frame* frame = nullptr;
};
thread_local constinit Running running;

bool only_orders(const deps::Access& access) noexcept { return access.moves == Motion::none; }

}  // namespace

void Scope::add_jobs(std::span<deps::Node* const> ready, std::vector<policy::Job*>& jobs) {
  for (deps::Node* node : ready) {
    jobs.push_back(new Task(*this, *node));
  }
}

void Scope::submit(std::span<deps::Node* const> ready) noexcept {
  std::vector<policy::Job*> jobs;
  add_jobs(ready, jobs);
  runtime_.submit(jobs, data::host);
}

void Scope::conclude(std::unique_ptr<Task> task, std::vector<policy::Job*>& released) noexcept {
  graph_.retain();
  const sched::SourceRef reference(&graph_);
  deps::Node& node = task->node;
  task.reset();
  std::vector<deps::Node*> ready;
  graph_.dispatch.finish(node, ready);
  add_jobs(ready, released);
}

// Tasks on the CPUs.

bool Scope::run_one(sched::TaskFrame& frame, bool only_needed) noexcept {
  std::unique_ptr<Task> task = take(only_needed);
  if (!task) {
    return false;
  }
  const std::optional<double> seconds = run(*task, frame);
  {
    Runtime::Lock lock(runtime_);
    lock->directory.forget_clean(task->moved);
    lock.await(
        lock->directory.invalidate(task->partials));  // Even after a failure: they are freed.
    lock->finish(*task, policy::Scheduler::Outcome::done, seconds);
  }
  std::vector<policy::Job*> released;
  conclude(std::move(task), released);
  runtime_.submit(released, data::host);
  return true;
}

/// With its data at home, or else with a failure.
std::unique_ptr<Task> Scope::take(bool only_needed) {
  const auto suits = [&](const policy::Job& job) {
    const deps::Node& node = static_cast<const Task&>(job).node;
    // A commutative task holds its data from when it is ready, so a needed one may be behind it.
    return !only_needed || node.commutative || node.needed.load(std::memory_order_relaxed);
  };
  Runtime::Lock lock(runtime_);
  std::unique_ptr<Task> task(static_cast<Task*>(lock->take_for_host(*this, suits)));
  if (!task) {
    graph_.dispatch.withdraw_work(only_needed);
  } else if (!task->failure) {
    if (const std::exception_ptr failure = lock.bring_home(task->moved, this)) {
      task->failure = in_context(failure, task->title() + " cannot get its data");
    }
  }
  return task;
}

std::optional<double> Scope::run(Task& task, sched::TaskFrame& frame) noexcept {
  if (!task.unmoved.empty()) {
    leave_data();
  }
  const Running outer = std::exchange(running, {.task = &task, .frame = &frame});
  frame.set_running(&task.node);
  const double start = Runtime::now();
  const bool is_typical = task.run_on_host();
  const double seconds = Runtime::now() - start;
  frame.check_returned();
  running = outer;
  return is_typical ? std::optional(seconds) : std::nullopt;
}

// The owner's waits.

void Scope::bring_home(std::span<const deps::Access> accesses) {
  if (std::ranges::any_of(accesses, only_orders)) {
    leave_data();
  }
  runtime_.bring_home(accesses);
}

void Scope::leave_data() noexcept { runtime_.set_has_left_data(has_left_data_, true); }

/// The parent will not touch what it only orders, nor change what it only reads.
Scope::Legacy Scope::find_legacy() const {
  if (running.task == nullptr || running.frame != sched::opener_of(graph_.log())) {
    return {};
  }
  const Task& parent = *running.task;
  data::ByteSet kept;
  data::ByteSet written;
  for (const auto* accesses : {&parent.unmoved, &parent.moved}) {
    for (const deps::Access& access : *accesses) {
      (data::writes(access.moves) ? written : kept) |= data::ByteSet(access.bytes);
    }
  }
  return {.kept = kept - written, .heir = &parent.scope};
}

void Scope::expect_close() noexcept {
  legacy_ = find_legacy();
  if (legacy_.heir != nullptr && !running.task->unmoved.empty()) {
    return;
  }
  LastWriters writers;
  deps::Descriptions description(true);
  for (const deps::Node* node : graph_.window.unfinished()) {
    if (node->record != nullptr) {
      description.read_afresh(*node->record);
      note_writes(writers, description.accesses(), node->ref().serial());
    }
  }
  Runtime::Lock(runtime_)->expect_flush(*this, std::move(writers));
}

std::exception_ptr Scope::close() noexcept {
  std::exception_ptr failure;
  {
    Runtime::Lock lock(runtime_);
    failure = lock.await(lock->directory.begin_flush(*this, legacy_.kept));
    lock.await(lock->directory.end_flush(*this, legacy_.kept, legacy_.heir));
  }
  runtime_.set_has_left_data(has_left_data_, false);
  return failure ? in_context(failure, "wait cannot bring the results back") : nullptr;
}

}  // namespace heddle::devices
