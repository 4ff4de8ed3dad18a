#include "policy/nodes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

namespace heddle::policy {
namespace {

// Jobs in flight for each executor. What is sent cannot be taken back, so loose jobs go later.
constexpr std::size_t depth_for_tied = 8;
constexpr std::size_t depth_for_loose = 3;
constexpr std::size_t depth_for_theft = 2;
/// Short jobs are sent until they cover a round trip between two threads that nap.
constexpr double round_trip_seconds = 1e-3;
constexpr std::size_t most_sent = 4096;

constexpr double untimed_seconds = 1e-3;
constexpr double network_latency = 100e-6;
constexpr double network_bytes_per_second = 4e9;
constexpr std::size_t jobs_compared = 16;

bool any_job(const Job& /*job*/) { return true; }

std::pair<const TaskType*, int> timing_key(const Job& job) noexcept {
  return {job.type, static_cast<int>(std::bit_width(job.footprint.bytes))};
}

}  // namespace

std::size_t cyclic_node(std::size_t i, std::size_t j, std::size_t nodes) noexcept {
  auto columns = static_cast<std::size_t>(std::sqrt(nodes));
  while (nodes % columns != 0) {
    --columns;
  }
  return (i % (nodes / columns) * columns) + (j % columns);
}

void Nodes::Load::add(const Job& job) noexcept {
  ++jobs;
  seconds += job.trip.seconds.value_or(untimed_seconds);
}

void Nodes::Load::remove(const Job& job) noexcept {
  seconds = --jobs > 0 ? seconds - job.trip.seconds.value_or(untimed_seconds) : 0;
}

double Nodes::Node::wait() const noexcept {
  return load.seconds / static_cast<double>(place.executors);
}

bool Nodes::Node::has_room(std::size_t depth) const noexcept {
  const bool is_short = sent.seconds < round_trip_seconds * static_cast<double>(place.executors);
  return needs_room == nullptr &&
         (sent.jobs < depth * place.executors || (is_short && sent.jobs < most_sent));
}

Nodes::Nodes(std::span<const NodePlace> places, Space spaces_before, data::Directory& directory,
             Board& board)
    : spaces_before_(spaces_before), directory_(directory), board_(board) {
  for (const NodePlace& place : places) {
    nodes_.push_back({.place = place});
  }
}

// Placing.

bool Nodes::add(Job& job) {
  if (job.trip.kinds == 0 || job.failure) {
    return false;
  }
  const std::size_t node = choose(job);
  predict(job);
  assign(job, node);
  if (!job.trip.is_tied) {
    ++nodes_[node].loose_jobs;
    ++loose_jobs_;
  }
  if (node == 0) {
    directory_.prefetch(job.footprint);
    return false;
  }
  job.rank = job.serial;
  job.arrival = ++arrivals_;
  (job.trip.is_tied ? nodes_[node].tied : nodes_[node].loose).insert(job);
  list(node);
  if (!job.trip.is_tied && can_run(job, 0)) {
    job.client->offer_host_work();
  }
  return true;
}

bool Nodes::can_run(const Job& job, std::size_t node) const noexcept {
  const NodePlace& place = nodes_[node].place;
  return (job.trip.kinds & place.kinds) != 0 &&
         (node == 0 || job.footprint.bytes <= place.memory->capacity);
}

/// If no node can run it, the board says why.
std::size_t Nodes::choose(Job& job) {
  std::optional<std::size_t> wanted;
  if (job.trip.hint >= 0) {
    wanted = static_cast<std::size_t>(job.trip.hint) % count();
  } else if (const std::optional<Space> home = directory_.home_of_result(job.footprint)) {
    wanted = node_of(*home);
  }
  job.trip.is_tied = wanted && can_run(job, *wanted);
  const std::size_t first = job.trip.is_tied ? *wanted : node_of(directory_.nearest(job.footprint));
  for (std::size_t step = 0; step < count(); ++step) {
    if (const std::size_t node = (first + step) % count(); can_run(job, node)) {
      return node;
    }
  }
  return 0;
}

void Nodes::predict(Job& job) {
  if (const auto known = seconds_.find(timing_key(job)); known != seconds_.end()) {
    job.trip.seconds = known->second;
  }
}

void Nodes::assign(Job& job, std::size_t node) {
  job.trip.node = node;
  nodes_[node].load.add(job);
}

void Nodes::unassign(Job& job) noexcept { nodes_[job.trip.node].load.remove(job); }

void Nodes::list(std::size_t node) {
  if (!std::exchange(nodes_[node].is_listed, true)) {
    listed_.push_back(node);
  }
}

/// From wherever it waits.
void Nodes::withdraw(Job& job) {
  Node& node = nodes_[job.trip.node];
  if (job.trip.node == 0) {
    board_.dequeue(job);
  } else {
    (job.trip.is_tied ? node.tied : node.loose).erase(job);
  }
  if (!std::exchange(job.trip.is_tied, true)) {
    --node.loose_jobs;
    --loose_jobs_;
  }
  unassign(job);
  predict(job);
}

// Sending.

void Nodes::advance() {
  std::erase_if(listed_, [&](std::size_t node) {
    while (try_claim(node) && admit_own(node)) {
    }
    nodes_[node].is_listed = nodes_[node].needs_room != nullptr;
    return !nodes_[node].is_listed;
  });
  if (loose_jobs_ > 0) {
    for (std::vector<bool> is_barren(count()); steal_once(is_barren);) {
    }
  }
}

bool Nodes::admit_own(std::size_t node) {
  const Node& own = nodes_[node];
  const Taker anyone{.accepts = any_job};
  Job* const tied = own.has_room(depth_for_tied) ? own.tied.first(anyone) : nullptr;
  Job* const loose = own.has_room(depth_for_loose) ? own.loose.first(anyone) : nullptr;
  Job* const job =
      tied == nullptr || (loose != nullptr && loose->priority > tied->priority) ? loose : tied;
  if (job != nullptr) {
    admit(*job, node);
  }
  return job != nullptr;
}

void Nodes::admit(Job& job, std::size_t node) {
  withdraw(job);
  assign(job, node);
  job.space = space_of(node);
  nodes_[node].sent.add(job);
  nodes_[node].needs_room = &job;
  try {
    job.prepare_for_device();
  } catch (...) {
    job.failure = std::current_exception();
  }
}

/// False if the node's next job must wait for room.
bool Nodes::try_claim(std::size_t node) {
  Job* const job = nodes_[node].needs_room;
  if (job == nullptr) {
    return true;
  }
  try {
    if (!job->failure) {
      job->claim = directory_.try_claim(job->space, job->footprint, *job->client);
    }
  } catch (...) {
    job->failure = std::current_exception();
  }
  if (job->claim || job->failure) {
    fetching_.push_back(std::exchange(nodes_[node].needs_room, nullptr));
  }
  return nodes_[node].needs_room == nullptr;
}

std::vector<Job*> Nodes::take_launches() { return take_those_with_data(fetching_); }

void Nodes::finish(Job& job, std::optional<double> seconds) {
  if (std::exchange(job.trip.kinds, 0) == 0) {
    return;
  }
  Node& node = nodes_[job.trip.node];
  unassign(job);
  ++node.tasks;
  if (job.trip.node > 0) {
    node.sent.remove(job);
    list(job.trip.node);
  } else if (!job.trip.is_tied) {
    --node.loose_jobs;
    --loose_jobs_;
  }
  if (seconds) {
    double& mean = seconds_.try_emplace(timing_key(job), *seconds).first->second;
    mean += (*seconds - mean) / 4;
  }
}

// Stealing.

/// The node with least to do takes from the one with most. False if that is of no use.
bool Nodes::steal_once(std::vector<bool>& is_barren) {
  std::size_t thief = 0;
  for (std::size_t node = 1; node < count(); ++node) {
    const bool is_idler = thief == 0 || nodes_[node].wait() < nodes_[thief].wait();
    if (is_idler && nodes_[node].has_room(depth_for_theft)) {
      thief = node;
    }
  }
  const std::optional<std::size_t> victim = thief > 0 ? busiest(is_barren) : std::nullopt;
  if (!victim || *victim == thief) {
    return false;
  }
  Job* const job = nearest_loose(*victim, thief, {.accepts = any_job});
  if (job == nullptr) {
    is_barren[*victim] = true;
    return true;
  }
  if (!is_worth_moving(*job, thief)) {
    return false;
  }
  admit(*job, thief);
  if (!try_claim(thief)) {
    list(thief);
  }
  return true;
}

Job* Nodes::recall(const Client& client, const Board::Filter& filter) {
  if (loose_jobs_ == 0) {
    return nullptr;
  }
  std::vector<bool> is_barren(count());
  is_barren[0] = true;
  const std::optional<std::size_t> victim = busiest(is_barren);
  const Taker worker{.kinds = detail::only(processor::cpu), .client = &client, .accepts = filter};
  Job* const job = victim ? nearest_loose(*victim, 0, worker) : nullptr;
  if (job == nullptr || !is_worth_moving(*job, 0)) {
    return nullptr;
  }
  withdraw(*job);
  assign(*job, 0);
  return job;
}

std::optional<std::size_t> Nodes::busiest(const std::vector<bool>& is_barren) const {
  std::optional<std::size_t> found;
  for (std::size_t node = 0; node < count(); ++node) {
    const bool has_some = nodes_[node].loose_jobs > 0 && !is_barren[node];
    if (has_some && (!found || nodes_[node].wait() > nodes_[*found].wait())) {
      found = node;
    }
  }
  return found;
}

Job* Nodes::nearest_loose(std::size_t victim, std::size_t thief, const Taker& taker) {
  Taker able = taker;
  able.accepts = [&](const Job& job) {
    return !job.trip.is_tied && !job.failure && can_run(job, thief) && taker.accepts(job);
  };
  const std::vector<Job*> jobs = victim == 0 ? board_.front(able, jobs_compared)
                                             : nodes_[victim].loose.front(able, jobs_compared);
  Job* best = nullptr;
  std::tuple<int, std::size_t, std::uint64_t> best_order;
  for (Job* job : jobs) {
    const std::tuple order(~job->priority, directory_.distance(job->footprint, space_of(thief)),
                           job->serial);
    if (best == nullptr || order < best_order) {
      best = job;
      best_order = order;
    }
  }
  return best;
}

/// Whether it would start sooner there than the last of its present node's jobs.
bool Nodes::is_worth_moving(const Job& job, std::size_t thief) {
  const Node& victim = nodes_[job.trip.node];
  const double own = job.trip.seconds.value_or(untimed_seconds);
  const double start_here = victim.wait() - (own / static_cast<double>(victim.place.executors));
  const std::size_t bytes =
      job.trip.seconds ? directory_.distance(job.footprint, space_of(thief)) : 0;
  const double arrival = network_latency + (static_cast<double>(bytes) / network_bytes_per_second);
  return victim.load.jobs > victim.place.executors &&
         start_here > std::max(nodes_[thief].wait(), arrival);
}

cluster_totals Nodes::totals() const {
  const device_totals& moved = directory_.node_totals;
  cluster_totals all{.tasks = {},
                     .bytes_from_node_0 = moved.bytes_uploaded,
                     .bytes_to_node_0 = moved.bytes_downloaded,
                     .bytes_between_others = moved.bytes_between_devices};
  for (const Node& node : nodes_) {
    all.remote_tasks += all.tasks.empty() ? 0 : node.tasks;
    all.tasks.push_back(node.tasks);
  }
  return all;
}

}  // namespace heddle::policy
