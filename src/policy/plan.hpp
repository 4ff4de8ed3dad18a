// What the policies that go by predicted times have in common.
#pragma once

#include <cstddef>
#include <heddle/policy.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace heddle::policy {

enum class Side : std::uint8_t { cpus, devices, either };

/// Where some of a batch's tasks could go.
class Plan {
 public:
  explicit Plan(std::span<const processor> executors)
      : executors_(executors), added_(executors.size()) {}

  [[nodiscard]] double start_of(const ready_task& task, std::size_t executor) const noexcept {
    return task.on[executor].wait + added_[executor];
  }
  [[nodiscard]] double end_of(const ready_task& task, std::size_t executor) const noexcept {
    return start_of(task, executor) + task.on[executor].copy + task.on[executor].run;
  }

  /// The executor on that side where it would end first. Empty if it is timed on none.
  [[nodiscard]] std::optional<std::size_t> soonest(const ready_task& task,
                                                   Side side) const noexcept;

  void add(ready_task& task, std::size_t executor);
  /// In order, each where it would end first.
  void add_greedily(std::span<ready_task* const> tasks);

  /// When its last task would end.
  [[nodiscard]] double makespan() const noexcept { return makespan_; }

  void carry_out() const noexcept;

 private:
  std::span<const processor> executors_;
  std::vector<double> added_;  // By executor.
  std::vector<std::pair<ready_task*, std::size_t>> choices_;
  double makespan_ = 0;
};

/// Sends trials to their executors, and gives the other tasks that are timed somewhere: first those
/// that devices speed up most. The rest stay unplaced.
std::vector<ready_task*> tasks_to_plan(const ready_batch& batch);

}  // namespace heddle::policy
