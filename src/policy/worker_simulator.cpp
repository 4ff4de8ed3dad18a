#include "policy/worker_simulator.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <span>
#include <utility>

namespace heddle::policy {
namespace {

/// Less than this does not repay a steal.
constexpr double shortest_share = 2e-6;

class WorkerSimulation {
 public:
  WorkerSimulation(const StrandGraph& graph, std::size_t workers)
      : graph_(graph), workers_(workers), holds_(graph.exclusion_limit) {
    awaited_.reserve(graph.strands.size());
    for (std::uint32_t strand = 0; strand + 1 < graph.strands.size(); ++strand) {
      awaited_.push_back(graph.strands[strand].predecessor_count);
      if (awaited_.back() == 0) {
        make_ready(strand);
      }
    }
  }

  double run() {
    for (start_all(); !running_.empty(); start_all()) {
      const auto [end, strand] = running_.top();
      running_.pop();
      now_ = end;
      finish_share(strand);
    }
    return now_;
  }

 private:
  struct Hold {
    bool is_held = false;
    std::vector<std::uint32_t> queue;
  };
  using Ending = std::pair<double, std::uint32_t>;

  [[nodiscard]] std::uint32_t shares_of(const SimulatedStrand& strand) const noexcept {
    const double width = strand.team != 0 ? 1 : strand.width;
    const double most = std::min(width, strand.seconds / shortest_share);
    return static_cast<std::uint32_t>(std::clamp(most, 1.0, static_cast<double>(workers_)));
  }

  [[nodiscard]] double seconds_of_share(const SimulatedStrand& strand) const noexcept {
    if (strand.team != 0) {
      return strand.seconds / speedup_of(strand.width, strand.team, workers_);
    }
    return static_cast<double>(strand.seconds) / shares_of(strand);
  }

  [[nodiscard]] std::span<const std::uint32_t> exclusions_of(std::uint32_t strand) const noexcept {
    return {graph_.exclusions.data() + graph_.strands[strand].first_exclusion,
            graph_.exclusions.data() + graph_.strands[strand + 1].first_exclusion};
  }

  /// From here on `awaited_` counts the strand's unfinished shares.
  void make_ready(std::uint32_t strand) {
    awaited_[strand] = shares_of(graph_.strands[strand]);
    for (std::uint32_t share = 0; share < awaited_[strand]; ++share) {
      queue(strand);
    }
  }

  /// By priority, and then the oldest first, as in the runtime.
  void queue(std::uint32_t strand) {
    const std::int64_t lateness = ~graph_.strands[strand].priority;
    ready_.push((lateness << 32U) | strand);
  }

  void start_all() {
    while (!ready_.empty() && running_.size() < workers_) {
      const auto strand = static_cast<std::uint32_t>(ready_.top());
      ready_.pop();
      if (try_hold(strand)) {
        running_.emplace(now_ + seconds_of_share(graph_.strands[strand]), strand);
      }
    }
  }

  bool try_hold(std::uint32_t strand) {
    for (const std::uint32_t number : exclusions_of(strand)) {
      if (holds_[number].is_held) {
        holds_[number].queue.push_back(strand);
        pass_on(strand);
        return false;
      }
    }
    for (const std::uint32_t number : exclusions_of(strand)) {
      holds_[number].is_held = true;
    }
    return true;
  }

  /// Gives the next in line a try at each of the strand's exclusions that is free.
  void pass_on(std::uint32_t strand) {
    for (const std::uint32_t number : exclusions_of(strand)) {
      if (Hold& hold = holds_[number]; !hold.is_held && !hold.queue.empty()) {
        queue(hold.queue.back());
        hold.queue.pop_back();
      }
    }
  }

  void finish_share(std::uint32_t strand) {
    for (const std::uint32_t number : exclusions_of(strand)) {
      holds_[number].is_held = false;
    }
    pass_on(strand);
    if (--awaited_[strand] > 0) {
      return;
    }
    const std::uint32_t end = graph_.strands[strand + 1].first_successor;
    for (std::uint32_t edge = graph_.strands[strand].first_successor; edge < end; ++edge) {
      if (--awaited_[graph_.successors[edge]] == 0) {
        make_ready(graph_.successors[edge]);
      }
    }
  }

  const StrandGraph& graph_;
  const std::size_t workers_;
  double now_ = 0;
  std::vector<std::uint32_t> awaited_;
  std::priority_queue<std::int64_t, std::vector<std::int64_t>, std::greater<>> ready_;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> running_;
  std::vector<Hold> holds_;
};

}  // namespace

double speedup_of(std::uint16_t width, std::uint16_t team, std::size_t workers) noexcept {
  const double sharers = static_cast<double>(workers) / std::max<double>(team, 1);
  return std::clamp<double>(sharers, 1, width);
}

double simulate(const StrandGraph& graph, std::size_t workers) {
  return WorkerSimulation(graph, workers).run();
}

}  // namespace heddle::policy
