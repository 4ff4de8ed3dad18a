#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "workflow/coordinator/pool.hpp"
#include "workflow/plan.hpp"

namespace heddle::workflow {

/// The ready tasks, in a line for each size of gang.
///
/// The most urgent task that fits goes first. Small ones could thus keep a large gang from ever
/// forming. So once a line has been overtaken often enough, ranks are kept idle for it.
class Queue {
 public:
  /// What the coordinator knows of a task.
  struct Advice {
    /// The bytes of its data that are on idle ranks.
    std::function<std::size_t(Index task)> bytes_at_hand;
    std::function<std::optional<platform::Duration>(Index task)> usual_time;
  };

  explicit Queue(Advice advice) : advice_(std::move(advice)) {}

  void add(Index task, int priority, int gang_size);
  /// The next to start, if one should.
  [[nodiscard]] std::optional<Index> take(const Pool& pool, platform::Instant now);

 private:
  using Entry = std::pair<int, Index>;  // The priority's negative, and the task.

  struct Line {
    std::set<Entry> tasks;  // Never empty.
    int times_overtaken = 0;
  };

  [[nodiscard]] int starved_size(const Pool& pool) const;
  [[nodiscard]] bool is_harmless(Index task, int starved, const Pool& pool,
                                 platform::Instant now) const;
  Index take_from(int gang_size);

  Advice advice_;
  std::map<int, Line> lines_;
};

}  // namespace heddle::workflow
