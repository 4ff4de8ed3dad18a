#include "policy/scheduler.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace heddle::policy {
namespace {

/// One job runs while the next is launched behind it, and the data of a third is on its way.
constexpr std::size_t usual_depth = 3;
/// A thief takes less, since its victim may be free before it.
constexpr std::size_t thief_depth = 2;
/// Short jobs are taken until they cover the time that it takes to wake a thread and reply.
constexpr double horizon_seconds = 1e-3;
constexpr std::size_t greatest_depth = 256;
constexpr std::size_t most_overtaken = 16;

std::vector<data::Memory*> memories_of(std::span<const Place> places,
                                       std::span<const NodePlace> ranks) {
  std::vector<data::Memory*> memories;
  for (const Place& place : places.subspan(1)) {
    memories.push_back(place.memory);
  }
  for (const NodePlace& rank : ranks.subspan(ranks.empty() ? 0 : 1)) {
    memories.push_back(rank.memory);
  }
  return memories;
}

}  // namespace

bool Scheduler::Pipeline::has_room(std::size_t least_depth) const noexcept {
  return depth < least_depth ||
         (untimed == 0 && seconds < horizon_seconds && depth < greatest_depth);
}

Scheduler::Scheduler(std::vector<Place> places, std::span<const NodePlace> ranks,
                     std::unique_ptr<placement_policy> policy, Costs& costs,
                     std::function<double()> now)
    : places_(std::move(places)),
      directory(memories_of(places_, ranks)),
      estimator_(places_, costs),
      board_(places_, std::move(policy), directory, estimator_),
      pipelines_(places_.size()),
      now_(std::move(now)),
      nodes(ranks, places_.size() - 1, directory, board_) {
  directory.homes.crowding *= std::max<std::size_t>(ranks.size(), 1);
}

void Scheduler::submit(std::span<Job* const> jobs, Space origin) {
  std::vector<Job*> own;
  std::ranges::copy_if(jobs, std::back_inserter(own), [&](Job* job) { return !nodes.add(*job); });
  if (!own.empty()) {
    board_.add(own, nodes.node_of(origin) > 0 ? data::host : origin, now_());
  }
}

/// On a cluster, a job whose data is here may overtake a few that would wait for theirs.
Job* Scheduler::take_for_host(const Client& client, const Board::Filter& filter) {
  if (nodes.count() == 0) {
    return board_.take(data::host, true, &client, filter, now_());
  }
  std::size_t passed = 0;
  const auto is_here = [&](const Job& job) {
    return filter(job) &&
           (directory.distance(job.footprint, data::host) == 0 || ++passed > most_overtaken);
  };
  Job* job = board_.take(data::host, true, &client, std::ref(is_here), now_());
  if (job != nullptr) {
    return job;
  }
  if (Job* recalled = passed == 0 ? nodes.recall(client, filter) : nullptr) {
    board_.add(std::array{recalled}, data::host, now_());
  }
  return board_.take(data::host, true, &client, filter, now_());
}

/// In rounds, so that devices share what any of them could take.
void Scheduler::advance() {
  for (bool any_did = true; any_did;) {
    any_did = false;
    for (Space space = 1; space < places_.size(); ++space) {
      any_did = admit_one(space) || any_did;
    }
  }
  nodes.advance();
  directory.homes.trim();
}

bool Scheduler::admit_one(Space space) {
  Pipeline& pipeline = pipelines_[space];
  Job* job = pipeline.needs_room;
  if (job == nullptr && pipeline.has_room(usual_depth)) {
    const auto any = [](const Job& /*job*/) { return true; };
    job = board_.take(space, pipeline.has_room(thief_depth), nullptr, any, now_());
  }
  if (job == nullptr) {
    return false;
  }
  try {
    if (std::exchange(pipeline.needs_room, job) == nullptr) {
      ++pipeline.depth;
      pipeline.untimed += job->is_timed ? 0 : 1;
      pipeline.seconds += job->predicted_seconds;
      job->prepare_for_device();
    }
    job->claim = directory.try_claim(space, job->footprint, *job->client);
    if (!job->claim) {
      return false;
    }
  } catch (...) {
    job->failure = std::current_exception();
  }
  pipeline.fetching.push_back(std::exchange(pipeline.needs_room, nullptr));
  return true;
}

bool Scheduler::has_launches(Space space) noexcept {
  return std::ranges::any_of(pipelines_[space].fetching, has_data);
}

std::vector<Job*> Scheduler::take_launches(Space space) {
  return take_those_with_data(pipelines_[space].fetching);
}

void Scheduler::finish(Job& job, Outcome outcome, std::optional<double> seconds) {
  nodes.finish(job, seconds);
  if (nodes.node_of(job.space) > 0) {
    release_claim(job, outcome);
    return;
  }
  const double now = now_();
  board_.finish(job, now);
  if (job.space != data::host) {
    Pipeline& pipeline = pipelines_[job.space];
    pipeline.seconds = --pipeline.depth > 0 ? pipeline.seconds - job.predicted_seconds : 0;
    pipeline.untimed -= job.is_timed ? 0 : 1;
    directory.totals.tasks += outcome == Outcome::done ? 1 : 0;
    release_claim(job, outcome);
  }
  if (seconds && job.type != nullptr && estimator_.record(job, *seconds)) {
    board_.place_newly_timed(now);
  }
}

void Scheduler::release_claim(Job& job, Outcome outcome) {
  const std::optional<data::Claim> claim = std::exchange(job.claim, std::nullopt);
  if (!claim) {
    return;
  }
  directory.release(*claim, job.footprint, outcome, job.type->name);
  const std::optional<Client::LastWriters>& last_writers = job.client->last_writers;
  if (!last_writers || outcome != Outcome::done) {
    return;
  }
  for (std::size_t number = 0; number < claim->copies.size(); ++number) {
    const data::Footprint::Frame& frame = job.footprint.frames[number];
    const auto last = last_writers->find(frame.region);
    // A copy that was written is dirty or on its way to a home, and so is still there.
    if (!frame.written.empty() && !frame.is_span &&
        (last == last_writers->end() || last->second == job.serial)) {
      directory.write_back_early(*claim->copies[number]);
    }
  }
}

void Scheduler::end(data::Transfer& transfer, std::exception_ptr failure, double seconds) {
  const Space from = transfer.from != nullptr ? transfer.from->space : data::host;
  const Space to = transfer.to != nullptr ? transfer.to->space : data::host;
  if (!failure && from != to && nodes.node_of(std::max(from, to)) == 0) {
    estimator_.record_copy(to, transfer.bytes.size(), seconds);
  }
  directory.end(transfer, std::move(failure));
}

void Scheduler::expect_flush(Client& client, Client::LastWriters last_writers) {
  for (const auto& [serial, copy] : client.copies) {
    if (!copy->is_span && !last_writers.contains(copy->region)) {
      directory.write_back_early(*copy);
    }
  }
  client.last_writers = std::move(last_writers);
}

void Scheduler::lose(Space space) {
  directory.lose(space);
  board_.close(space, now_());
}

}  // namespace heddle::policy
