#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "platform/clock.hpp"

namespace heddle::workflow {

/// By rank, how many bytes of a task's data it holds.
using Nearness = std::map<int, std::size_t>;

/// The job's ranks, from which gangs form.
class Pool {
 public:
  /// A number for each rank's host.
  explicit Pool(const std::vector<int>& hosts);

  [[nodiscard]] int size() const noexcept { return static_cast<int>(busy_since_.size()); }
  [[nodiscard]] int idle() const noexcept { return idle_; }
  [[nodiscard]] bool is_idle(int rank) const {
    return !busy_since_[static_cast<std::size_t>(rank)];
  }
  /// How many have had their present work since before that time.
  [[nodiscard]] int busy_since(platform::Instant time) const;

  /// Idle ranks, ascending: on the fewest hosts, then nearest the data, and then so as to leave
  /// whole hosts free. There must be enough.
  [[nodiscard]] std::vector<int> choose(int count, const Nearness& nearness) const;

  void occupy(std::span<const int> gang, platform::Instant now);
  void release(std::span<const int> gang);

 private:
  std::map<int, std::vector<int>> ranks_on_hosts_;
  std::vector<std::optional<platform::Instant>> busy_since_;
  int idle_;
};

}  // namespace heddle::workflow
