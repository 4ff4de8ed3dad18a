#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "deps/node.hpp"
#include "devices/device.hpp"
#include "policy/job.hpp"

namespace heddle::devices {

class Scope;

/// A graph's ready node, as a job. Whoever takes it from the scheduler owns it.
class Task final : public policy::Job {
 public:
  Task(Scope& its_scope, deps::Node& its_node);

  void prepare_for_device() override;

  /// Calls the chosen implementation for a device, whose copies it has claimed.
  void launch(void* queue);
  /// Whether, after a device, it has a failure to report or reductions to fold.
  [[nodiscard]] bool needs_worker() const noexcept { return failure || !partials.empty(); }
  /// Makes it a job for the CPUs, which does only that.
  void leave_device() noexcept;

  /// On a worker, with its data at home. Returns false if it did anything but call its body.
  bool run_on_host() noexcept;

  /// For a message.
  [[nodiscard]] std::string title() const;

  Scope& scope;
  deps::Node& node;
  std::vector<deps::Access> moved;     // As the host needs them.
  std::vector<deps::Access> unmoved;   // Those that only order it.
  std::vector<deps::Access> partials;  // On the host: a device's private copies for reductions.

 private:
  struct Freer {
    void operator()(void* memory) const noexcept;
  };

  void find_footprint();
  void rule_out_misaligned();
  void reduce(detail::reduction_step step);

  const detail::named_call* call_ = nullptr;
  std::string_view label_;
  std::vector<std::unique_ptr<void, Freer>> partial_memory_;
  bool has_left_device_ = false;
};

/// Puts `context` before the message of a fault or of Heddle's own error. A task's own exception
/// stays as it is.
std::exception_ptr in_context(const std::exception_ptr& failure, const std::string& context);

}  // namespace heddle::devices
