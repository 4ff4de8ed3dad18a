#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "platform/clock.hpp"
#include "workflow/coordinator/values.hpp"
#include "workflow/journal.hpp"

namespace heddle::workflow {

/// A checkpoint stops nothing. It stands for the tasks that had started when it began, and wants
/// each value of theirs that a later task reads. Once they have ended and those are on the disk,
/// none of these tasks need ever run again, so the files that only they read can go.
class Checkpoints {
 public:
  Checkpoints(const Setup& setup, const Plan& plan, const Folder& folder, Values& values,
              JournalWriter& journal);

  /// Begins one if it is due, and completes one if it can. Gives what has kept it from that.
  [[nodiscard]] std::error_code advance(platform::Instant now);
  void note_written(Index value);
  void note_start(Index task) { running_.insert(task); }
  void note_end(Index task);

  [[nodiscard]] bool has_work() const noexcept { return !to_save_.empty(); }
  /// An order for idle ranks, if enough are.
  [[nodiscard]] std::optional<Order> next_save(const Pool& pool);
  void finish_save(Index value, const Report& report);

 private:
  void begin();
  [[nodiscard]] std::error_code complete();
  [[nodiscard]] std::vector<int> savers_for(const Values::Home& home, const Pool& pool) const;

  const Setup& setup_;
  const Plan& plan_;
  const Folder& folder_;
  Values& values_;
  JournalWriter& journal_;

  platform::Instant last_busy_ = platform::Clock::now();
  bool has_news_ = false;
  std::set<Index> running_;
  std::deque<Index> to_save_;
  std::size_t saves_running_ = 0;

  // The one that is under way. A long task may hold it up, and later ones then only save values.
  bool is_open_ = false;
  bool has_failed_ = false;
  std::set<Index> awaited_;
  std::set<Index> awaited_tasks_;
  std::vector<Index> doomed_;
};

}  // namespace heddle::workflow
