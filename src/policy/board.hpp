#pragma once

#include <cstddef>
#include <functional>
#include <heddle/policy.hpp>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "policy/estimator.hpp"
#include "policy/job.hpp"
#include "policy/ready_queue.hpp"

namespace heddle::policy {

/// The ready jobs: a queue for each place, and one that all share.
///
/// The policy only says which queue. So no policy can lose a job, or give one to a place that
/// cannot run it. `now` is in seconds, from any origin.
class Board {
 public:
  using Filter = std::function<bool(const Job&)>;

  Board(std::span<const Place> places, std::unique_ptr<placement_policy> policy,
        data::Directory& directory, Estimator& estimator);

  void add(std::span<Job* const> jobs, Space origin, double now);

  /// The next job for that place which passes the filter, if any. A null client stands for all.
  [[nodiscard]] Job* take(Space space, bool may_steal, const Client* client, const Filter& filter,
                          double now);
  /// For a job that was taken.
  void finish(const Job& job, double now) noexcept;

  /// For another node to choose from: up to `count` from the front of each queue.
  [[nodiscard]] std::vector<Job*> front(const Taker& taker, std::size_t count) const;
  void dequeue(Job& job) noexcept;

  /// Asks the policy again about the jobs that it placed without knowing all their times.
  void place_newly_timed(double now);
  /// The place gets no more jobs, and its queue is placed again.
  void close(Space space, double now);

 private:
  /// The work that an executor has, in predicted seconds.
  struct Load {
    [[nodiscard]] double wait_for(int priority, double now) const noexcept;

    std::map<int, double> queued;  // By priority.
    double taken = 0;
    double busy_until = 0;  // With what it has taken.
  };

  [[nodiscard]] bool can_run(const Job& job, Space space) const noexcept;
  [[nodiscard]] std::exception_ptr why_nowhere(const Job& job) const;
  void rule_out_kinds(Job& job) const;
  [[nodiscard]] Space space_of(std::size_t executor) const noexcept;
  [[nodiscard]] std::size_t first_executor_of(Space space) const noexcept;

  void ask_policy(std::span<Job* const> jobs, Space origin, double now);
  ready_task describe(const Job& job, std::span<prospect> prospects, double now);
  std::vector<Job*> dequeue_if(const Filter& filter);
  void enqueue(Job& job, std::optional<std::size_t> executor, double seconds);
  Job* steal_for(Space thief, const Taker& taker);

  std::span<const Place> places_;
  std::unique_ptr<placement_policy> policy_;
  data::Directory& directory_;
  Estimator& estimator_;

  std::vector<ReadyQueue> queues_;  // By space.
  ReadyQueue shared_;
  std::vector<bool> is_closed_;
  std::vector<processor> executors_;
  std::vector<Load> loads_;  // By executor.
  std::uint64_t arrivals_ = 0;
  std::vector<data::Presence> presence_;  // Scratch.
};

}  // namespace heddle::policy
