#pragma once

#include <exception>
#include <memory>
#include <span>
#include <vector>

#include "deps/dispatch.hpp"
#include "deps/graph.hpp"
#include "devices/employer.hpp"

namespace heddle::devices {

/// Joins one scope's graph to the process's scheduler.
class Scope final : public deps::Dispatcher, public Employer {
 public:
  Scope(Runtime& its_runtime, deps::Graph& graph) noexcept : Employer(its_runtime), graph_(graph) {}

  void submit(std::span<deps::Node* const> ready) noexcept override;
  bool run_one(sched::TaskFrame& frame, bool only_needed) noexcept override;
  void bring_home(std::span<const deps::Access> accesses) override;
  void leave_data() noexcept override;
  void expect_close() noexcept override;
  std::exception_ptr close() noexcept override;

  void offer_host_work() noexcept override { graph_.dispatch.offer_work(); }

  void conclude(std::unique_ptr<Task> task, std::vector<policy::Job*>& released) noexcept override;

 private:
  /// What the task that opened this scope lets it leave on the devices.
  struct Legacy {
    data::ByteSet kept;
    data::Owner* heir = nullptr;
  };

  void add_jobs(std::span<deps::Node* const> ready, std::vector<policy::Job*>& jobs);
  [[nodiscard]] Legacy find_legacy() const;

  deps::Graph& graph_;
  Legacy legacy_;               // The owner's.
  bool has_left_data_ = false;  // Runtime::set_has_left_data() guards it.
};

}  // namespace heddle::devices
