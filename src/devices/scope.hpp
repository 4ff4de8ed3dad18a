#pragma once

#include <exception>
#include <memory>
#include <span>
#include <vector>

#include "deps/dispatch.hpp"
#include "deps/graph.hpp"
#include "devices/task.hpp"
#include "policy/job.hpp"

namespace heddle::devices {

class Runtime;

/// Joins one scope's graph to the process's scheduler.
class Scope final : public deps::Dispatcher, public policy::Client {
 public:
  Scope(Runtime& runtime, deps::Graph& graph) noexcept : runtime_(runtime), graph_(graph) {}

  void submit(std::span<deps::Node* const> ready) noexcept override;
  bool run_one(sched::TaskFrame& frame, bool only_needed) noexcept override;
  void bring_home(std::span<const deps::Access> accesses) override;
  void leave_data() noexcept override;
  void expect_close() noexcept override;
  std::exception_ptr close() noexcept override;

  void offer_host_work() noexcept override { graph_.dispatch.offer_work(); }

  /// Ends a task that the scheduler has finished with, and appends the jobs that it releases. The
  /// scope may be gone afterwards.
  void conclude(std::unique_ptr<Task> task, std::vector<policy::Job*>& released) noexcept;

 private:
  /// What the task that opened this scope lets it leave on the devices.
  struct Legacy {
    data::ByteSet kept;
    Scope* heir = nullptr;
  };

  void add_jobs(std::span<deps::Node* const> ready, std::vector<policy::Job*>& jobs);
  std::unique_ptr<Task> take(bool only_needed);
  std::optional<double> run(Task& task, sched::TaskFrame& frame) noexcept;
  [[nodiscard]] Legacy find_legacy() const;

  Runtime& runtime_;
  deps::Graph& graph_;
  Legacy legacy_;               // The owner's.
  bool has_left_data_ = false;  // Runtime::set_has_left_data() guards it.
};

}  // namespace heddle::devices
