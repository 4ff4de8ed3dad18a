#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "devices/task.hpp"
#include "policy/board.hpp"
#include "sched/frames.hpp"

namespace heddle::devices {

class Runtime;

/// Gives tasks to the process's scheduler, and runs those that it places on the CPUs.
class Employer : public policy::Client {
 public:
  /// Ends a task that the scheduler has finished with, and appends the jobs that it releases. The
  /// employer may be gone afterwards.
  virtual void conclude(std::unique_ptr<Task> task,
                        std::vector<policy::Job*>& released) noexcept = 0;

 protected:
  /// The innermost dispatched task that a thread is running.
  struct Running {
    const Task* task = nullptr;
    const sched::frame* frame = nullptr;
  };

  explicit Employer(Runtime& its_runtime) noexcept : runtime(its_runtime) {}
  ~Employer() = default;

  [[nodiscard]] static Running running() noexcept;

  /// On a worker. If no task suits, it calls `withdraw` under the runtime's lock and returns false.
  bool run_next(sched::TaskFrame& frame, const policy::Board::Filter& suits,
                const std::function<void()>& withdraw) noexcept;

  Runtime& runtime;

 private:
  void run(Task& task, sched::TaskFrame& frame) noexcept;

  static thread_local constinit Running running_;
};

}  // namespace heddle::devices
