#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "policy/scheduler.hpp"
#include "policy/simulator.hpp"
#include "policy/timeline.hpp"

namespace heddle::policy {

/// Plays the part of src/cluster in a simulation: rank 0's thread for the network, the links, and
/// the other ranks' workers.
class SimulatedCluster {
 public:
  struct Hooks {
    std::function<double(const Job&)> seconds_of;
    std::function<void(Job&, double)> finish;  // Once rank 0 has heard.
  };

  SimulatedCluster(const SimulatedMachine& machine, Timeline& timeline, Hooks hooks);

  /// For the scheduler. None unless there are several nodes.
  [[nodiscard]] std::vector<NodePlace> places();
  /// Sends what the scheduler has decided.
  void start_everything(Scheduler& scheduler);

  [[nodiscard]] double coordinator_seconds() const noexcept { return coordinator_.busy; }
  /// In its busier direction.
  [[nodiscard]] double first_link_seconds() const noexcept;

 private:
  /// Something that serves one request at a time, in order.
  struct Queue {
    /// Returns when it is done.
    double serve(double now, double seconds) noexcept;

    double until = 0;
    double busy = 0;
  };

  struct Earlier {
    bool operator()(const Job* one, const Job* other) const noexcept;
  };

  struct Node final : data::Memory {
    void* allocate(std::size_t /*bytes*/) override { return nullptr; }
    void release(void* /*buffer*/) noexcept override {}
    [[nodiscard]] bool can_copy_from(const Memory& /*other*/) const noexcept override {
      return true;
    }

    Queue sending;
    Queue receiving;
    std::size_t idle_workers = 0;
    std::multiset<Job*, Earlier> ready;
  };

  /// An order that waits for its own arrival, and for the transfers into its buffers.
  struct Waiter {
    void count_down() {
      if (--missing == 0) {
        action();
      }
    }

    std::size_t missing = 1;
    std::function<void()> action;
  };

  void order(double seconds, std::span<data::Copy* const> buffers, std::function<void()> action);
  void copy(const std::shared_ptr<data::Transfer>& transfer, Scheduler& scheduler);
  void run_ready(Node& node);
  void reply(std::function<void()> action);

  const SimulatedMachine& machine_;
  Timeline& timeline_;
  Hooks hooks_;
  std::deque<Node> nodes_;  // By space, since there are no devices.
  Queue coordinator_;
  /// The transfers that have been ordered and have not arrived.
  std::unordered_map<const data::Transfer*, std::vector<std::shared_ptr<Waiter>>> waiters_;
};

}  // namespace heddle::policy
