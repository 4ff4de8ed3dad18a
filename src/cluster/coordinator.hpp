#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <memory>
#include <thread>
#include <vector>

#include "cluster/meeting.hpp"
#include "cluster/pacer.hpp"
#include "cluster/protocol.hpp"
#include "cluster/wire.hpp"
#include "devices/runtime.hpp"
#include "devices/task.hpp"

namespace heddle::cluster {

/// Rank 0's end of the network. It turns the scheduler's decisions into orders, and the other
/// ranks' replies into finished transfers and tasks.
class Coordinator {
 public:
  /// Starts the runtime, and the thread.
  Coordinator(Network& network, std::span<const Member> members);

  /// Ends the thread. False if the other ranks still have work, and so cannot be dismissed.
  [[nodiscard]] bool stop() noexcept;

 private:
  /// Another rank's memory. Its functions run under the runtime's lock.
  struct Node final : data::Memory {
    void* allocate(std::size_t bytes) override;
    void release(void* buffer) noexcept override;
    [[nodiscard]] bool can_copy_from(const Memory& other) const noexcept override {
      return other.is_node;
    }

    Coordinator* coordinator = nullptr;
    int rank = 0;
    std::size_t first_lane = 0;  // In the trace.
  };

  struct MemoryOrder {
    int rank;
    Order order;
    Allocation allocation;
  };

  /// A transfer that has started. Its place in `flights_` is its tag.
  struct Flight {
    std::shared_ptr<data::Transfer> transfer;
    int ends_left = 0;
    std::size_t weight = 0;
  };

  /// What one turn has to send.
  struct Decisions {
    std::vector<MemoryOrder> memory;
    std::vector<int> tags;
    std::vector<policy::Job*> jobs;
  };

  std::vector<policy::NodePlace> make_places(std::span<const Member> members);
  void name_lanes(std::span<const Member> members);
  Pacer::Turn take_turn();
  [[nodiscard]] bool is_idle() const noexcept;

  bool listen();
  void read(const Letter& letter);
  void end_one_side(int tag);
  std::vector<policy::Job*> settle();

  Decisions decide(std::span<policy::Job* const> released);
  int board(std::shared_ptr<data::Transfer> transfer);
  void order_transfer(int tag);
  void order_move(int rank, Order order, Move move, const std::vector<data::Piece>& pieces);
  void order_task(devices::Task& task);
  Parcel& outbox(int rank);
  void post_all();

  [[nodiscard]] int rank_of(data::Space space) const noexcept;
  [[nodiscard]] const Node& node_of(int rank) const noexcept;

  Network& network_;
  Pacer pacer_;
  std::deque<Node> nodes_;  // By rank, from 1.
  // Under the runtime's lock.
  std::vector<MemoryOrder> memory_orders_;
  BufferId buffers_made_ = 0;

  devices::Runtime& runtime_;
  Wire wire_;
  std::vector<Parcel> outboxes_;  // By rank.
  std::vector<int> addressed_;

  std::vector<Flight> flights_;
  std::vector<int> free_tags_;
  std::size_t weight_in_flight_ = 0;
  std::vector<int> landed_;
  std::size_t tasks_away_ = 0;
  std::vector<devices::Task*> returned_;

  std::atomic<bool> is_stopping_{false};
  std::thread thread_;
};

}  // namespace heddle::cluster
