#pragma once

#include <atomic>
#include <cstddef>
#include <heddle/detail/config.hpp>

namespace heddle::sched {

class Team;
class Worker;

/// Some of a team's tasks with all their descendants. Joining the tasks joins most of those; the
/// group counts the rest, which were cut loose when their parent ended.
class Group {
 public:
  /// The calling thread will await it. Groups nest strictly.
  explicit Group(const Group* outer) noexcept : outer_(outer) {}
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  [[nodiscard]] bool contains(const Group* inner) const noexcept {
    while (inner != nullptr && inner != this) {
      inner = inner->outer_;
    }
    return inner == this;
  }

  /// From one of the group's tasks, which is still unfinished.
  void add_loose() noexcept { state_.fetch_add(one_loose, std::memory_order_relaxed); }
  /// The group may end at once.
  void finish_loose() noexcept;

  /// Once the group's own tasks are joined.
  void await_loose(const Team& team) noexcept {
    if (has_loose()) [[unlikely]] {
      help_with_loose(team);
    }
  }

 private:
  class LooseWait;

  static constexpr std::size_t has_sleeper = 1;
  static constexpr std::size_t one_loose = 2;

  // acquire: pairs with finish_loose().
  [[nodiscard]] bool has_loose() const noexcept {
    return state_.load(std::memory_order_acquire) >= one_loose;
  }
  HEDDLE_API void help_with_loose(const Team& team) noexcept;

  const Group* outer_;
  std::atomic<Worker*> waiter_{nullptr};
  std::atomic<std::size_t> state_{0};
};

}  // namespace heddle::sched
