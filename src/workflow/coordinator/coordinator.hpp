#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "workflow/coordinator/checkpoints.hpp"
#include "workflow/coordinator/queue.hpp"
#include "workflow/coordinator/readiness.hpp"
#include "workflow/notes.hpp"

namespace heddle::workflow {

/// Makes every decision of a job, and knows nothing of MPI. One thread at a time.
class Coordinator {
 public:
  struct Outlets {
    /// Each rank must get its orders in turn.
    std::function<void(const Order& order, const std::set<int>& ranks)> send;
    std::function<void(const std::string& text)> warn;
  };

  Coordinator(const Setup& setup, Plan plan, Folder folder, const std::vector<int>& hosts,
              Outlets outlets);

  void receive(Report report);
  /// Gives idle ranks work, and at the end tells all to stop. Returns whether it sent anything.
  /// Throws std::system_error if the journal cannot be completed.
  bool advance();

 private:
  struct Job {
    Order order;
    platform::Instant start;
    std::size_t reports_left;
    Report first{};
  };

  [[nodiscard]] const Routine& routine_of(Index task) const;
  [[nodiscard]] std::size_t bytes_at_hand(Index task) const;
  [[nodiscard]] std::int64_t job_time(platform::Instant time) const;

  [[nodiscard]] std::optional<Order> next_order(platform::Instant now);
  [[nodiscard]] Order order_for(Index task);
  void start(Order order, platform::Instant now);
  void finish_task(const Job& job);
  void stop();
  void warn_once(const std::string& text);

  const Setup& setup_;
  Plan plan_;
  const Folder folder_;
  const Outlets outlets_;
  const platform::Instant began_ = platform::Clock::now();

  JournalWriter journal_;
  Pool pool_;
  Values values_;
  Checkpoints checkpoints_;
  Queue queue_;
  Readiness readiness_;

  std::map<int, Job> jobs_;     // By the gang's first rank,
  std::vector<int> leader_of_;  // which this gives for each rank.
  std::set<std::vector<int>> kept_gangs_;
  std::vector<std::optional<platform::Duration>> latest_times_;  // By routine.
  bool has_warned_ = false;
  bool has_stopped_ = false;
};

}  // namespace heddle::workflow
