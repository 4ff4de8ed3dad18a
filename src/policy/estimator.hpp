#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "policy/costs.hpp"
#include "policy/job.hpp"

namespace heddle::policy {

/// Predicts and learns the times of jobs and transfers, and chooses among implementations.
class Estimator {
 public:
  struct Choice {
    std::size_t implementation = 0;
    std::optional<double> seconds;  // Empty while one of the place's implementations is untimed.
  };

  Estimator(std::span<const Place> places, Costs& costs);

  /// The fastest there, or else one that must be tried. The job has one of that kind.
  [[nodiscard]] Choice choose(const Job& job, Space space);
  /// True if the place needs one more job like this to be timed. It counts on getting it.
  [[nodiscard]] bool book_trial(const Job& job, Space space);
  /// Gives the job its implementation and its prediction.
  void assign(Job& job, Space space);
  /// True if more can be predicted now.
  bool record(const Job& job, double seconds);

  [[nodiscard]] double copy_seconds(Space space, std::size_t bytes) const;
  void record_copy(Space space, std::size_t bytes, double seconds);

 private:
  /// By implementation, and null for those of another kind.
  const std::vector<Timings*>& timings_of(const TaskType& type, Space space);

  std::span<const Place> places_;
  Costs& costs_;
  std::unordered_map<const TaskType*, std::vector<std::vector<Timings*>>> by_type_;
  std::vector<Timings*> copies_;  // By destination.
};

}  // namespace heddle::policy
