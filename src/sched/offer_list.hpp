#pragma once

#include <atomic>
#include <vector>

#include "sched/source.hpp"
#include "sched/wait.hpp"

namespace heddle::sched {

/// The open sources of one worker that may have work. A source that has work is listed, or is
/// about to be by the thread that gave it work.
///
/// Everything but looks_empty() needs that worker's lock.
class OfferList {
 public:
  [[nodiscard]] bool looks_empty() const noexcept { return empty_.load(std::memory_order_relaxed); }

  /// False if it was listed already, or is closed.
  bool add(Source& source);
  void close(Source& source) noexcept;

  /// The outermost source that has work for `helper`, who is in `wait` unless that is null.
  /// Drops the sources that have run dry.
  SourceRef claim(const Worker& helper, const Wait* wait) noexcept;

 private:
  static bool stays_listed(Source& source) noexcept;

  std::vector<Source*> sources_;
  std::atomic<bool> empty_{true};
};

}  // namespace heddle::sched
