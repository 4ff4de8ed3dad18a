#include "policy/costs.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace heddle::policy {
namespace {

constexpr int classes_per_doubling = 4;
constexpr int farthest_class = 2 * classes_per_doubling;

int class_of(std::size_t bytes) {
  return static_cast<int>(
      std::lround(classes_per_doubling * std::log2(static_cast<double>(bytes) + 1)));
}

/// How many times larger than the middle of the class.
double scale_of(std::size_t bytes, int size_class) {
  return (static_cast<double>(bytes) + 1) / std::exp2(double(size_class) / classes_per_doubling);
}

double lower_median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

}  // namespace

bool Timings::record(std::size_t bytes, double seconds) {
  const int size_class = class_of(bytes);
  Samples& samples = classes_[size_class];
  if (samples.seconds.size() == most_samples) {
    samples.seconds.erase(samples.seconds.begin());
  }
  samples.seconds.push_back(std::max(seconds, 0.0) / scale_of(bytes, size_class));
  samples.median = lower_median(samples.seconds);
  samples.is_new = true;
  return samples.seconds.size() == least_samples;
}

void Timings::restore(int size_class, std::vector<double> seconds) {
  const double median = lower_median(seconds);
  classes_[size_class] = {.seconds = std::move(seconds), .median = median};
}

bool Timings::book_trial(std::size_t bytes) {
  return !predict(bytes) && trials_[class_of(bytes)]++ < least_samples;
}

std::optional<double> Timings::predict(std::size_t bytes) const {
  const int own = class_of(bytes);
  for (int distance = 0; distance <= farthest_class; ++distance) {
    for (const int size_class : {own - distance, own + distance}) {
      const auto found = classes_.find(size_class);
      if (found != classes_.end() && found->second.seconds.size() >= least_samples) {
        return found->second.median * scale_of(bytes, size_class);
      }
    }
  }
  return std::nullopt;
}

}  // namespace heddle::policy
