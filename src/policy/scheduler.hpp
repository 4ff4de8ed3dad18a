#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "data/directory.hpp"
#include "policy/board.hpp"
#include "policy/estimator.hpp"
#include "policy/nodes.hpp"

namespace heddle::policy {

/// Takes ready jobs through the policy, the directory and each device's or node's pipeline.
///
/// It only decides, and one thread at a time calls it. The runtime's threads, or the simulator's
/// events, take its launches and transfers, perform them, report back, and then call advance().
class Scheduler {
 public:
  using Outcome = data::Directory::Outcome;

  /// The first place is the host. `now` gives seconds.
  Scheduler(std::vector<Place> places, std::span<const NodePlace> ranks,
            std::unique_ptr<placement_policy> policy, Costs& costs, std::function<double()> now);

  void submit(std::span<Job* const> jobs, Space origin);

  /// Lets each device and node take its next jobs, and starts their data on its way.
  void advance();

  /// The caller fetches the job's data, through the directory.
  [[nodiscard]] Job* take_for_host(const Client& client, const Board::Filter& filter);

  [[nodiscard]] bool has_launches(Space space) noexcept;
  /// The jobs whose data has arrived, or has failed to.
  [[nodiscard]] std::vector<Job*> take_launches(Space space);

  /// `seconds` is empty if the time says nothing of the next such job.
  void finish(Job& job, Outcome outcome, std::optional<double> seconds);
  void end(data::Transfer& transfer, std::exception_ptr failure, double seconds);

  /// Results start for home as soon as their last writer has finished, rather than at the flush.
  void expect_flush(Client& client, Client::LastWriters last_writers);

  void lose(Space space);

 private:
  /// A device's jobs, from when it takes them until they finish.
  struct Pipeline {
    [[nodiscard]] bool has_room(std::size_t least_depth) const noexcept;

    Job* needs_room = nullptr;   // No later job may claim memory before it.
    std::vector<Job*> fetching;  // Not yet launched.
    std::size_t depth = 0;
    std::size_t untimed = 0;
    double seconds = 0;
  };

  bool admit_one(Space space);
  void release_claim(Job& job, Outcome outcome);

  std::vector<Place> places_;

 public:
  data::Directory directory;

 private:
  Estimator estimator_;
  Board board_;
  std::vector<Pipeline> pipelines_;  // By space.
  std::function<double()> now_;

 public:
  Nodes nodes;
};

}  // namespace heddle::policy
