#include "devices/launcher.hpp"

#include <algorithm>

#include "devices/runtime.hpp"
#include "platform/address.hpp"
#include "platform/trace.hpp"

namespace heddle::devices {
namespace {

namespace trace = platform::trace;
using Outcome = policy::Scheduler::Outcome;

/// The first task of a group releases its successors at most this late.
constexpr double longest_group_seconds = 300e-6;

thread_local constinit bool is_launcher = false;

std::uint64_t handle_of(const Task& task) noexcept { return platform::address_of(&task.record); }

bool may_join(std::span<Task* const> group, const Task& task) noexcept {
  const Task& first = *group.front();
  const bool is_alike = task.type == first.type && task.implementation == first.implementation &&
                        task.footprint.bytes == first.footprint.bytes;
  return is_alike && task.is_timed && !task.failure && !first.failure &&
         static_cast<double>(group.size() + 1) * task.predicted_seconds < longest_group_seconds;
}

}  // namespace

bool Launcher::is_this_thread() noexcept { return is_launcher; }

void Launcher::serve() {
  is_launcher = true;
  while (true) {
    std::vector<policy::Job*> jobs;
    {
      Runtime::Lock lock(runtime_);
      if (in_flight_.empty()) {
        lock.await_launches(space_);
      }
      jobs = lock->take_launches(space_);
    }
    launch(jobs);
    Group oldest = std::move(in_flight_.front());
    in_flight_.pop_front();
    finish(oldest, await(oldest));
  }
}

void Launcher::launch(std::span<policy::Job* const> jobs) {
  for (auto next = jobs.begin(); next != jobs.end();) {
    Group& group = in_flight_.emplace_back();
    do {
      group.tasks.push_back(static_cast<Task*>(*next++));
      trace::emit(trace::Event::launch, {handle_of(*group.tasks.back()), space_ - 1});
    } while (next != jobs.end() && may_join(group.tasks, static_cast<Task&>(**next)));

    if (Task& first = *group.tasks.front(); first.failure) {
      fail(first, first.failure);
    } else {
      launch_group(group);
    }
  }
}

void Launcher::launch_group(Group& group) {
  try {
    if (!stream_) {
      stream_ = device_.open_kernel_stream();
    }
    group.launched_at = Runtime::now();
    group.was_started = true;
    for (Task* task : group.tasks) {
      try {
        task->launch(stream_->queue());
      } catch (...) {
        fail(*task, std::current_exception());  // What it has enqueued must still be waited for.
      }
    }
    stream_->mark();
    group.is_marked = true;
  } catch (...) {
    for (Task* task : group.tasks) {
      fail(*task, std::current_exception());
    }
  }
}

/// Returns one task's time. The device's own count includes any idleness before the group, and the
/// host's includes the groups ahead of it, so the lesser is the better.
std::optional<double> Launcher::await(Group& group) {
  try {
    if (group.is_marked) {
      const double on_device = stream_->await_mark();
      const double seconds = std::min(on_device, Runtime::now() - group.launched_at);
      return seconds / static_cast<double>(group.tasks.size());
    }
  } catch (...) {
    for (Task* task : group.tasks) {
      fail(*task, std::current_exception());
    }
  }
  return std::nullopt;
}

/// Keeps the first cause.
void Launcher::fail(Task& task, const std::exception_ptr& cause) {
  if (!task.failure || task.failure == cause) {
    task.failure = in_context(cause, task.title() + " failed on " + device_.name);
  }
}

void Launcher::finish(const Group& group, std::optional<double> seconds) {
  for (const Task* task : group.tasks) {
    const auto nanoseconds = static_cast<std::uint64_t>(seconds.value_or(0) * 1e9);
    trace::emit(trace::Event::land, {handle_of(*task), nanoseconds});
  }
  const bool has_failure =
      std::ranges::any_of(group.tasks, [](const Task* task) { return bool(task->failure); });
  if (has_failure) {
    runtime_.check_for_loss(space_);
  }
  {
    const Runtime::Lock lock(runtime_);
    const Outcome if_failed = group.was_started ? Outcome::failed : Outcome::not_started;
    for (Task* task : group.tasks) {
      lock->finish(*task, task->failure ? if_failed : Outcome::done,
                   has_failure ? std::nullopt : seconds);
    }
  }
  std::vector<policy::Job*> next;
  for (Task* task : group.tasks) {
    task->seconds = seconds;
    Task::come_back(std::unique_ptr<Task>(task), next);
  }
  runtime_.submit(next, space_);
}

}  // namespace heddle::devices
