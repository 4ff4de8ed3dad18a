// What has been learned of how long things take.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace heddle::policy {

/// The times of one implementation on one model of processor, by the size of the task's data.
///
/// Sizes within about a fifth share their samples. A prediction is the median of the latest few, so
/// a first run that loads a kernel, or one that was preempted, does not count.
class Timings {
 public:
  static constexpr std::size_t least_samples = 3;
  static constexpr std::size_t most_samples = 9;
  static constexpr int most_size_classes = 256;

  struct Samples {
    std::vector<double> seconds;  // Oldest first, and scaled to the middle of the class.
    double median = 0;
    bool is_new = false;  // It has changed in this process.
  };

  /// True if this sample makes predictions possible for its size.
  bool record(std::size_t bytes, double seconds);
  /// Replaces a class's samples, of which there is at least one.
  void restore(int size_class, std::vector<double> seconds);

  /// In proportion to the nearest size that has enough samples, if that is within a factor of four.
  [[nodiscard]] std::optional<double> predict(std::size_t bytes) const;

  /// True, a few times, for a size that it cannot predict.
  [[nodiscard]] bool book_trial(std::size_t bytes);

  [[nodiscard]] const std::map<int, Samples>& by_size_class() const noexcept { return classes_; }

  std::size_t starts = 0;  // In this process.

 private:
  std::map<int, Samples> classes_;
  std::map<int, std::size_t> trials_;
};

struct CostKey {
  std::string task;
  std::string implementation;
  std::string model;

  auto operator<=>(const CostKey&) const = default;
};

using Costs = std::map<CostKey, Timings>;

}  // namespace heddle::policy
