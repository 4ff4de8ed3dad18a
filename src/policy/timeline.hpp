#pragma once

#include <functional>
#include <map>
#include <utility>

namespace heddle::policy {

/// Simulated time. Events at one moment happen in the order of their adding.
class Timeline {
 public:
  [[nodiscard]] double now() const noexcept { return now_; }

  void at(double time, std::function<void()> event) { events_.emplace(time, std::move(event)); }

  /// False if no event is left.
  bool step() {
    if (events_.empty()) {
      return false;
    }
    const auto event = events_.extract(events_.begin());
    now_ = event.key();
    event.mapped()();
    return true;
  }

 private:
  double now_ = 0;
  std::multimap<double, std::function<void()>> events_;
};

}  // namespace heddle::policy
