#pragma once

#include <deque>
#include <exception>
#include <memory>
#include <span>
#include <vector>

#include "devices/device.hpp"
#include "devices/task.hpp"

namespace heddle::devices {

class Runtime;

/// The thread that calls a device's implementations, waits for their work, and releases their
/// successors.
class Launcher {
 public:
  Launcher(Runtime& runtime, data::Space space, Device& device) noexcept
      : runtime_(runtime), space_(space), device_(device) {}

  [[noreturn]] void serve();

  [[nodiscard]] static bool is_this_thread() noexcept;

 private:
  /// Tasks that end at one mark. Short ones of one kind share it, since it costs as much as they
  /// do.
  struct Group {
    std::vector<Task*> tasks;
    double launched_at = 0;
    bool was_started = false;
    bool is_marked = false;
  };

  void launch(std::span<policy::Job* const> jobs);
  void launch_group(Group& group);
  std::optional<double> await(Group& group);
  void finish(const Group& group, std::optional<double> seconds);
  void fail(Task& task, const std::exception_ptr& cause);

  Runtime& runtime_;
  const data::Space space_;
  Device& device_;
  std::unique_ptr<KernelStream> stream_;
  std::deque<Group> in_flight_;
};

}  // namespace heddle::devices
