#pragma once

#include <cstddef>
#include <cstdint>
#include <heddle/cluster.hpp>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "policy/board.hpp"

namespace heddle::policy {

/// One rank of a cluster, as rank 0 sees it.
struct NodePlace {
  data::Memory* memory = nullptr;  // Null for rank 0.
  std::size_t executors = 1;       // Its workers and its devices.
  detail::processor_set kinds = detail::only(processor::cpu);
};

/// The node of block (i, j) in a 2-D cyclic map, on the squarest grid of so many.
[[nodiscard]] std::size_t cyclic_node(std::size_t i, std::size_t j, std::size_t nodes) noexcept;

/// Chooses a node for each job, and keeps the other nodes supplied. Node 0's jobs go to the board.
///
/// A job waits at the node that has its data, or at the one that it is tied to, by a hint or by a
/// piece that it writes. A node that runs short takes jobs that are not tied from the busiest.
class Nodes {
 public:
  /// Node n is the address space `spaces_before + n`. No places means no cluster.
  Nodes(std::span<const NodePlace> places, Space spaces_before, data::Directory& directory,
        Board& board);

  [[nodiscard]] std::size_t count() const noexcept { return nodes_.size(); }
  [[nodiscard]] std::size_t node_of(Space space) const noexcept {
    return space > spaces_before_ ? space - spaces_before_ : 0;
  }
  [[nodiscard]] Space space_of(std::size_t node) const noexcept {
    return node > 0 ? spaces_before_ + node : data::host;
  }

  /// False if the job is for the board.
  bool add(Job& job);
  /// Lets the nodes take their next jobs, and starts the data on its way.
  void advance();
  /// For an idle worker of node 0: a job that waits for another node. Give it to the board.
  [[nodiscard]] Job* recall(const Client& client, const Board::Filter& filter);

  [[nodiscard]] bool has_jobs_to_send() const noexcept { return !fetching_.empty(); }
  /// The jobs whose transfers have all started, or have failed.
  [[nodiscard]] std::vector<Job*> take_launches();
  /// For every job, wherever it ran.
  void finish(Job& job, std::optional<double> seconds);

  [[nodiscard]] cluster_totals totals() const;

 private:
  /// Unfinished jobs, and their predicted time.
  struct Load {
    void add(const Job& job) noexcept;
    void remove(const Job& job) noexcept;

    std::size_t jobs = 0;
    double seconds = 0;
  };

  struct Node {
    [[nodiscard]] double wait() const noexcept;
    [[nodiscard]] bool has_room(std::size_t depth) const noexcept;

    NodePlace place;
    ReadyQueue tied{};
    ReadyQueue loose{};
    std::size_t loose_jobs = 0;  // For node 0 it includes those that have started.
    Load load{};
    Load sent{};
    Job* needs_room = nullptr;  // No later job may claim memory before it.
    bool is_listed = false;
    std::uint64_t tasks = 0;
  };

  [[nodiscard]] bool can_run(const Job& job, std::size_t node) const noexcept;
  std::size_t choose(Job& job);
  void predict(Job& job);
  void assign(Job& job, std::size_t node);
  void unassign(Job& job) noexcept;
  void list(std::size_t node);

  bool admit_own(std::size_t node);
  void admit(Job& job, std::size_t node);
  bool try_claim(std::size_t node);
  bool steal_once(std::vector<bool>& is_barren);
  [[nodiscard]] std::optional<std::size_t> busiest(const std::vector<bool>& is_barren) const;
  Job* nearest_loose(std::size_t victim, std::size_t thief, const Taker& taker);
  bool is_worth_moving(const Job& job, std::size_t thief);
  void withdraw(Job& job);

  std::vector<Node> nodes_;
  Space spaces_before_;
  data::Directory& directory_;
  Board& board_;

  std::vector<std::size_t> listed_;  // The nodes that may be able to take one of their own jobs.
  std::size_t loose_jobs_ = 0;
  std::vector<Job*> fetching_;
  std::uint64_t arrivals_ = 0;
  std::map<std::pair<const TaskType*, int>, double> seconds_;  // By the size's power of two.
};

}  // namespace heddle::policy
