#include "workflow/coordinator/coordinator.hpp"

#include <utility>

namespace heddle::workflow {
namespace {

/// MPI has room for some tens of thousands of communicators.
constexpr std::size_t most_kept_gangs = 2000;

}  // namespace

Coordinator::Coordinator(const Setup& setup, Plan plan, Folder folder,
                         const std::vector<int>& hosts, Outlets outlets)
    : setup_(setup),
      plan_(std::move(plan)),
      folder_(std::move(folder)),
      outlets_(std::move(outlets)),
      journal_(folder_.journal()),
      pool_(hosts),
      values_(setup, plan_, folder_,
              [this](Index value, const std::vector<int>& holders) {
                outlets_.send({.verb = Order::Verb::drop, .subject = value},
                              {holders.begin(), holders.end()});
              }),
      checkpoints_(setup, plan_, folder_, values_, journal_),
      queue_(
          {.bytes_at_hand = [this](Index task) { return bytes_at_hand(task); },
           .usual_time = [this](Index task) { return latest_times_[plan_.tasks[task].routine]; }}),
      readiness_(plan_),
      leader_of_(hosts.size()),
      latest_times_(setup.routines.size()) {}

const Routine& Coordinator::routine_of(Index task) const {
  return setup_.routines[plan_.tasks[task].routine];
}

std::size_t Coordinator::bytes_at_hand(Index task) const {
  std::size_t total = 0;
  for (const auto& [rank, bytes] : values_.nearness(task)) {
    total += pool_.is_idle(rank) ? bytes : 0;
  }
  return total;
}

std::int64_t Coordinator::job_time(platform::Instant time) const {
  return std::chrono::nanoseconds(time - began_).count();
}

bool Coordinator::advance() {
  if (has_stopped_) {
    return false;
  }
  for (const auto [task, priority] : readiness_.take()) {
    queue_.add(task, priority, routine_of(task).gang_size);
  }
  if (readiness_.is_over()) {
    if (jobs_.empty()) {
      stop();
    }
    return has_stopped_;
  }
  const platform::Instant now = platform::Clock::now();
  std::error_code fault = checkpoints_.advance(now);
  const int idle_before = pool_.idle();
  while (std::optional<Order> order = next_order(now)) {
    start(std::move(*order), now);
  }
  if (fault = fault ? fault : journal_.flush(); fault) {
    warn_once("cannot write " + folder_.journal().native() + ": " + fault.message());
  }
  return pool_.idle() < idle_before;
}

std::optional<Order> Coordinator::next_order(platform::Instant now) {
  if (pool_.idle() == 0) {
    return std::nullopt;
  }
  if (checkpoints_.has_work()) {
    return checkpoints_.next_save(pool_);
  }
  const std::optional<Index> task = queue_.take(pool_, now);
  return task ? std::optional(order_for(*task)) : std::nullopt;
}

Order Coordinator::order_for(Index task) {
  const Routine& routine = routine_of(task);
  Order order{.verb = Order::Verb::compute,
              .subject = task,
              .routine = plan_.tasks[task].routine,
              .label = {plan_.labels[task].begin(), plan_.labels[task].end()},
              .seed = plan_.tasks[task].identity,
              .gang = pool_.choose(routine.gang_size, values_.nearness(task))};
  if (kept_gangs_.size() < most_kept_gangs) {
    kept_gangs_.insert(order.gang);
  }
  order.is_gang_kept = kept_gangs_.contains(order.gang);
  const Parameter* parameter = routine.parameters.data();
  for (const auto [datum, read, written] : plan_.uses[task]) {
    Operand& operand = order.operands.emplace_back();
    if (read != none && is_scalar(parameter->kind)) {
      operand.scalar = plan_.texts[read];
    } else if (read != none) {
      values_.fetch(read, *parameter, order.gang, operand);
    }
    if (written != none && !is_scalar(parameter->kind)) {
      values_.place(written, *parameter, order.gang, operand);
    }
    ++parameter;
  }
  return order;
}

void Coordinator::start(Order order, platform::Instant now) {
  std::set involved(order.gang.begin(), order.gang.end());
  for (const Operand& operand : order.operands) {
    involved.insert(operand.holders.begin(), operand.holders.end());
  }
  outlets_.send(order, involved);
  if (order.verb == Order::Verb::compute) {
    checkpoints_.note_start(order.subject);
    journal_.add(plan_.tasks[order.subject].identity, Journal::Start{job_time(now), order.gang});
  }
  pool_.occupy(order.gang, now);
  const int leader = order.gang.front();
  for (const int rank : order.gang) {
    leader_of_[static_cast<std::size_t>(rank)] = leader;
  }
  const std::size_t members = order.gang.size();
  jobs_.emplace(leader, Job{.order = std::move(order), .start = now, .reports_left = members});
}

void Coordinator::receive(Report report) {
  const int leader = leader_of_[static_cast<std::size_t>(report.rank)];
  Job& job = jobs_.at(leader);
  if (report.rank == leader) {
    job.first = std::move(report);
  }
  if (--job.reports_left > 0) {
    return;
  }
  pool_.release(job.order.gang);
  if (job.order.verb == Order::Verb::compute) {
    finish_task(job);
  } else {
    checkpoints_.finish_save(job.order.subject, job.first);
    warn_once(job.first.failure);
  }
  jobs_.erase(leader);
}

void Coordinator::finish_task(const Job& job) {
  const Index task = job.order.subject;
  const platform::Instant now = platform::Clock::now();
  auto scalar = job.first.scalars.begin();
  auto digest = job.first.digests.begin();
  for (std::size_t at = 0; at < job.order.operands.size(); ++at) {
    const auto [datum, read, written] = plan_.uses[task][at];
    const Operand& operand = job.order.operands[at];
    if (is_scalar(routine_of(task).parameters[at].kind)) {
      if (written != none) {
        plan_.texts[written] = *scalar++;
      }
      continue;
    }
    if (operand.is_recorded) {
      journal_.add_saved(plan_.values[written].identity, *digest++);
    }
    if (operand.kept_as != none || !operand.target_file.empty()) {
      checkpoints_.note_written(written);
    }
    if (read != none) {
      values_.finish_reading(read);
    }
  }
  journal_.add(plan_.tasks[task].identity,
               Journal::End{job_time(now), job.first.computing, plan_.tasks[task].arguments,
                            job.first.scalars});
  latest_times_[job.order.routine] = now - job.start;
  checkpoints_.note_end(task);
  readiness_.finish(task);
}

/// The launcher takes the results from the journal.
void Coordinator::stop() {
  if (const std::error_code fault = journal_.flush()) {
    throw std::system_error(fault, "cannot write " + folder_.journal().native());
  }
  has_stopped_ = true;
  std::set<int> all;
  for (int rank = 0; rank < pool_.size(); ++rank) {
    all.insert(rank);
  }
  outlets_.send({.verb = Order::Verb::stop}, all);
}

void Coordinator::warn_once(const std::string& text) {
  if (!text.empty() && !std::exchange(has_warned_, true)) {
    outlets_.warn(text + "; the run goes on, and the last checkpoint stays");
  }
}

}  // namespace heddle::workflow
