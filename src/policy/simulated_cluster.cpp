#include "policy/simulated_cluster.hpp"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

namespace heddle::policy {

double SimulatedCluster::Queue::serve(double now, double seconds) noexcept {
  busy += seconds;
  return until = std::max(now, until) + seconds;
}

bool SimulatedCluster::Earlier::operator()(const Job* one, const Job* other) const noexcept {
  return std::tuple(other->priority, one->serial) < std::tuple(one->priority, other->serial);
}

SimulatedCluster::SimulatedCluster(const SimulatedMachine& machine, Timeline& timeline, Hooks hooks)
    : machine_(machine), timeline_(timeline), hooks_(std::move(hooks)) {
  for (std::size_t rank = 0; rank < machine.nodes.count; ++rank) {
    Node& node = nodes_.emplace_back();
    node.name = "rank " + std::to_string(rank);
    node.capacity = node.largest_buffer = machine.nodes.memory_bytes;
    node.is_node = true;
    node.idle_workers = machine.cpus.count;
  }
}

std::vector<NodePlace> SimulatedCluster::places() {
  std::vector<NodePlace> all;
  all.reserve(nodes_.size());
  for (Node& node : nodes_) {
    all.push_back({.memory = all.empty() ? nullptr : &node, .executors = machine_.cpus.count});
  }
  return all.size() > 1 ? all : std::vector<NodePlace>{};
}

double SimulatedCluster::first_link_seconds() const noexcept {
  return std::max(nodes_.front().sending.busy, nodes_.front().receiving.busy);
}

void SimulatedCluster::start_everything(Scheduler& scheduler) {
  while (const std::shared_ptr<data::Transfer> transfer = scheduler.directory.network().take()) {
    order(machine_.nodes.seconds_to_order_transfer, std::array{transfer->from, transfer->to},
          [this, transfer, &scheduler] { copy(transfer, scheduler); });
    waiters_.try_emplace(transfer.get());
  }
  for (Job* job : scheduler.nodes.take_launches()) {
    if (job->failure) {
      std::rethrow_exception(job->failure);
    }
    order(machine_.nodes.seconds_to_order_task, job->claim->copies, [this, job] {
      nodes_[job->space].ready.insert(job);
      run_ready(nodes_[job->space]);
    });
  }
}

void SimulatedCluster::order(double seconds, std::span<data::Copy* const> buffers,
                             std::function<void()> action) {
  const auto waiter = std::make_shared<Waiter>(Waiter{.action = std::move(action)});
  for (const data::Copy* buffer : buffers) {
    if (buffer == nullptr) {
      continue;
    }
    for (const std::shared_ptr<data::Transfer>& transfer : buffer->transfers) {
      const auto flight = transfer->to == buffer ? waiters_.find(transfer.get()) : waiters_.end();
      if (flight != waiters_.end()) {
        flight->second.push_back(waiter);
        ++waiter->missing;
      }
    }
  }
  timeline_.at(coordinator_.serve(timeline_.now(), seconds) + machine_.nodes.link_latency,
               [waiter] { waiter->count_down(); });
}

void SimulatedCluster::copy(const std::shared_ptr<data::Transfer>& transfer, Scheduler& scheduler) {
  Node& sender = nodes_[transfer->from != nullptr ? transfer->from->space : data::host];
  Node& receiver = nodes_[transfer->to != nullptr ? transfer->to->space : data::host];
  const auto bytes = static_cast<double>(&sender != &receiver ? transfer->bytes.size() : 0);
  const double seconds = bytes / machine_.nodes.link_bytes_per_second;
  const double end = std::max(sender.sending.serve(timeline_.now(), seconds),
                              receiver.receiving.serve(timeline_.now(), seconds));
  timeline_.at(end + machine_.nodes.link_latency, [this, transfer, &scheduler] {
    const auto flight = waiters_.extract(transfer.get());
    for (const std::shared_ptr<Waiter>& waiter : flight.mapped()) {
      waiter->count_down();
    }
    reply([transfer, &scheduler] { scheduler.end(*transfer, nullptr, 0); });
  });
}

void SimulatedCluster::run_ready(Node& node) {
  for (; node.idle_workers > 0 && !node.ready.empty(); --node.idle_workers) {
    Job* const job = node.ready.extract(node.ready.begin()).value();
    const double seconds = hooks_.seconds_of(*job);
    timeline_.at(timeline_.now() + seconds, [this, &node, job, seconds] {
      ++node.idle_workers;
      run_ready(node);
      reply([this, job, seconds] { hooks_.finish(*job, seconds); });
    });
  }
}

/// The cost of reading it was part of its order's. It still waits for the orders before it.
void SimulatedCluster::reply(std::function<void()> action) {
  timeline_.at(std::max(timeline_.now() + machine_.nodes.link_latency, coordinator_.until),
               std::move(action));
}

}  // namespace heddle::policy
