#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "devices/device.hpp"
#include "policy/job.hpp"
#include "sched/frames.hpp"

namespace heddle::devices {

class Employer;

/// A ready record, as a job. Whoever takes it from the scheduler owns it.
class Task : public policy::Job {
 public:
  Task(Employer& its_employer, detail::record& its_record);

  void prepare_for_device() override;

  /// Calls the chosen implementation for a device, whose copies it has claimed.
  void launch(void* queue);
  /// For each operand, once it has claimed its copies.
  [[nodiscard]] std::vector<detail::location> locations() const;
  /// Once the scheduler has finished with it on a device or a node: concludes it, or else makes it
  /// a job for the CPUs, which reports its failure or folds its reductions.
  static void come_back(std::unique_ptr<Task> task, std::vector<policy::Job*>& next) noexcept;

  /// On a worker, with its data at home. Returns false if it did anything but call its body.
  bool run_on_host(sched::TaskFrame& frame) noexcept;

  /// For a message.
  [[nodiscard]] std::string title() const;
  /// Null unless it is named, and its arguments can travel.
  [[nodiscard]] const detail::remote_form* form() const noexcept;

  Employer& employer;
  detail::record& record;
  std::optional<double> seconds;    // That it took, unless that says nothing of the next such task.
  std::vector<deps::Access> moved;  // As the host needs them.
  std::vector<deps::Access> unmoved;   // Those that only order it.
  std::vector<deps::Access> partials;  // On the host: a device's private copies for reductions.

 protected:
  /// Tells the frame which task it runs.
  virtual void enter(sched::TaskFrame& frame) noexcept = 0;
  /// False if it throws.
  virtual bool call() noexcept = 0;
  /// From a handler.
  virtual void record_failure() noexcept = 0;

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
