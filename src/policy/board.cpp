#include "policy/board.hpp"

#include <algorithm>
#include <heddle/error.hpp>
#include <utility>

namespace heddle::policy {
namespace {

/// A thief compares this many jobs of each queue.
constexpr std::size_t theft_choices = 16;

}  // namespace

double Board::Load::wait_for(int priority, double now) const noexcept {
  double seconds = std::max(busy_until - now, 0.0);
  for (auto level = queued.lower_bound(priority); level != queued.end(); ++level) {
    seconds += level->second;
  }
  return seconds;
}

Board::Board(std::span<const Place> places, std::unique_ptr<placement_policy> policy,
             data::Directory& directory, Estimator& estimator)
    : places_(places),
      policy_(std::move(policy)),
      directory_(directory),
      estimator_(estimator),
      queues_(places.size()),
      is_closed_(places.size()),
      presence_(places.size()) {
  for (const Place& place : places) {
    executors_.insert(executors_.end(), place.executors, place.kind);
  }
  loads_.resize(executors_.size());
}

Space Board::space_of(std::size_t executor) const noexcept {
  const std::size_t workers = places_[data::host].executors;
  return executor < workers ? data::host : executor - workers + 1;
}

std::size_t Board::first_executor_of(Space space) const noexcept {
  return space == data::host ? 0 : places_[data::host].executors + space - 1;
}

bool Board::can_run(const Job& job, Space space) const noexcept {
  const Place& place = places_[space];
  if ((job.usable & detail::only(place.kind)) == 0 || is_closed_[space]) {
    return false;
  }
  return space == data::host || (job.footprint.bytes <= place.memory->capacity &&
                                 job.footprint.largest_frame <= place.memory->largest_buffer);
}

/// Leaves it the kinds that have a place for it, or else a failure.
void Board::rule_out_kinds(Job& job) const {
  detail::processor_set able = 0;
  for (Space space = 0; space < places_.size(); ++space) {
    if (can_run(job, space)) {
      able |= detail::only(places_[space].kind);
    }
  }
  job.failure = able == 0 ? why_nowhere(job) : nullptr;
  job.usable = able;
}

std::exception_ptr Board::why_nowhere(const Job& job) const {
  std::string reasons;
  for (Space space = 1; space < places_.size(); ++space) {
    const data::Memory& memory = *places_[space].memory;
    if ((job.usable & detail::only(places_[space].kind)) == 0) {
      continue;
    }
    reasons += (reasons.empty() ? ": " : "; ") + memory.name;
    if (is_closed_[space]) {
      reasons += " is lost";
    } else if (job.footprint.bytes > memory.capacity) {
      reasons += " has a cache of " + std::to_string(memory.capacity) +
                 " bytes, and the task needs " + std::to_string(job.footprint.bytes);
    } else {
      reasons += " allows buffers of " + std::to_string(memory.largest_buffer) +
                 " bytes, and the task needs one of " + std::to_string(job.footprint.largest_frame);
    }
  }
  return std::make_exception_ptr(
      error("task \"" + job.type->name + "\" can run nowhere" + reasons));
}

// Placing.

void Board::add(std::span<Job* const> jobs, Space origin, double now) {
  std::vector<Job*> named;
  for (Job* job : jobs) {
    job->arrival = ++arrivals_;
    if (job->type != nullptr && !job->failure) {
      rule_out_kinds(*job);
    }
    if (job->type != nullptr && !job->failure) {
      named.push_back(job);
    } else {
      enqueue(*job, 0, 0);
    }
  }
  if (!named.empty()) {
    ask_policy(named, origin, now);
  }
}

void Board::ask_policy(std::span<Job* const> jobs, Space origin, double now) {
  const std::size_t executors = executors_.size();
  std::vector<prospect> prospects(jobs.size() * executors);
  std::vector<ready_task> tasks;
  tasks.reserve(jobs.size());
  for (Job* job : jobs) {
    const std::span<prospect> own =
        std::span(prospects).subspan(tasks.size() * executors, executors);
    job->is_timed = tasks.emplace_back(describe(*job, own, now)).is_timed;
  }
  try {
    policy_->place({.tasks = tasks, .executors = executors_, .origin = first_executor_of(origin)});
  } catch (...) {
    for (Job* job : jobs) {
      job->failure = std::current_exception();
      enqueue(*job, 0, 0);
    }
    return;
  }
  // The policy may have sorted the tasks, so they are told apart by their prospects.
  std::vector<std::optional<std::size_t>> chosen(jobs.size());
  for (const ready_task& task : tasks) {
    const auto number = static_cast<std::size_t>(task.on.data() - prospects.data()) / executors;
    if (number < jobs.size() && task.executor < executors) {
      chosen[number] = task.executor;
      jobs[number]->is_trial = task.trial && task.trial == task.executor;
    }
  }
  for (std::size_t number = 0; number < jobs.size(); ++number) {
    const prospect& there = prospects[(number * executors) + chosen[number].value_or(0)];
    enqueue(*jobs[number], there.can_run ? chosen[number] : std::nullopt, there.run);
  }
}

ready_task Board::describe(const Job& job, std::span<prospect> prospects, double now) {
  ready_task task{
      .name = job.type->name, .priority = job.priority, .is_timed = true, .on = prospects};
  directory_.find_presence(job.footprint, presence_);
  for (Space space = places_.size(); space-- > 0;) {
    if (!can_run(job, space)) {
      continue;
    }
    const std::optional<double> seconds = estimator_.choose(job, space).seconds;
    const prospect there{.can_run = true,
                         .is_timed = seconds.has_value(),
                         .copy = estimator_.copy_seconds(space, presence_[space].missing),
                         .run = seconds.value_or(0),
                         .missing_bytes = presence_[space].missing,
                         .updated_bytes = presence_[space].updated};
    const std::size_t first = first_executor_of(space);
    for (std::size_t executor = first; executor < first + places_[space].executors; ++executor) {
      prospects[executor] = there;
      prospects[executor].wait = loads_[executor].wait_for(job.priority, now);
    }
    task.is_timed = task.is_timed && there.is_timed;
    if (!there.is_timed && !task.trial && estimator_.book_trial(job, space)) {
      task.trial = first;
    }
  }
  return task;
}

/// A place's own queue is in creation order, which keeps a chain of updates on its data. The shared
/// one is in order of arrival.
void Board::enqueue(Job& job, std::optional<std::size_t> executor, double seconds) {
  if (job.failure) {
    job.usable = detail::only(processor::cpu);
  }
  job.executor = executor;
  job.rank = executor ? job.serial : 0;
  job.predicted_seconds = seconds;
  if (executor && seconds > 0) {
    loads_[*executor].queued[job.priority] += seconds;
  }
  (executor ? queues_[space_of(*executor)] : shared_).insert(job);
  const bool is_devices_own = executor && space_of(*executor) != data::host;
  if (can_run(job, data::host) && (!is_devices_own || policy_->steals() != stealing::none)) {
    job.client->offer_host_work();
  }
}

void Board::dequeue(Job& job) noexcept {
  (job.executor ? queues_[space_of(*job.executor)] : shared_).erase(job);
  if (job.executor && job.predicted_seconds > 0) {
    constexpr double rounding = 1e-10;
    std::map<int, double>& queued = loads_[*job.executor].queued;
    queued[job.priority] -= job.predicted_seconds;
    if (queued[job.priority] < rounding) {
      queued.erase(job.priority);
    }
  }
}

/// In order of arrival.
std::vector<Job*> Board::dequeue_if(const Filter& filter) {
  std::vector<Job*> jobs;
  shared_.append_all(jobs);
  for (const ReadyQueue& queue : queues_) {
    queue.append_all(jobs);
  }
  std::erase_if(
      jobs, [&](const Job* job) { return job->type == nullptr || job->failure || !filter(*job); });
  std::ranges::sort(jobs, {}, &Job::arrival);
  for (Job* job : jobs) {
    dequeue(*job);
  }
  return jobs;
}

void Board::place_newly_timed(double now) {
  add(dequeue_if([](const Job& job) { return !job.is_timed && !job.is_trial; }), data::host, now);
}

void Board::close(Space space, double now) {
  is_closed_[space] = true;
  add(dequeue_if([](const Job& /*job*/) { return true; }), data::host, now);
}

// Taking.

Job* Board::take(Space space, bool may_steal, const Client* client, const Filter& filter,
                 double now) {
  const auto accepts = [&](const Job& job) { return can_run(job, space) && filter(job); };
  const Taker taker{
      .kinds = detail::only(places_[space].kind), .client = client, .accepts = std::ref(accepts)};
  if (is_closed_[space]) {
    return nullptr;
  }
  Job* job = queues_[space].first(taker);
  Job* const shared = shared_.first(taker);
  if (job == nullptr || (shared != nullptr && shared->priority > job->priority)) {
    job = shared;
  }
  if (job == nullptr && may_steal && policy_->steals() != stealing::none) {
    job = steal_for(space, taker);
  }
  if (job == nullptr) {
    return nullptr;
  }
  dequeue(*job);
  job->space = space;
  if (job->type != nullptr && !job->failure) {
    estimator_.assign(*job, space);
  }
  const auto own = std::span(loads_).subspan(first_executor_of(space), places_[space].executors);
  Load& load = *std::ranges::min_element(own, {}, &Load::busy_until);
  load.taken += job->predicted_seconds;
  load.busy_until = std::max(load.busy_until, now) + job->predicted_seconds;
  job->executor = static_cast<std::size_t>(&load - loads_.data());
  return job;
}

std::vector<Job*> Board::front(const Taker& taker, std::size_t count) const {
  std::vector<Job*> jobs = shared_.front(taker, count);
  for (const ReadyQueue& queue : queues_) {
    std::ranges::copy(queue.front(taker, count), std::back_inserter(jobs));
  }
  return jobs;
}

Job* Board::steal_for(Space thief, const Taker& taker) {
  const bool goes_by_data = policy_->steals() == stealing::least_missing;
  Job* best = nullptr;
  std::tuple<int, std::size_t, std::uint64_t> best_order;
  for (const ReadyQueue& queue : queues_) {
    for (Job* candidate : queue.front(taker, goes_by_data ? theft_choices : 1)) {
      Job& job = *candidate;
      if (goes_by_data) {
        directory_.find_presence(job.footprint, presence_);
      }
      const std::tuple order(~job.priority, goes_by_data ? presence_[thief].missing : 0,
                             job.arrival);
      if (best == nullptr || order < best_order) {
        best = &job;
        best_order = order;
      }
    }
  }
  return best;
}

void Board::finish(const Job& job, double now) noexcept {
  Load& load = loads_[*job.executor];
  load.taken = std::max(load.taken - job.predicted_seconds, 0.0);
  load.busy_until = now + load.taken;
}

}  // namespace heddle::policy
