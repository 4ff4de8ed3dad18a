#include "ledger.hpp"

#include <algorithm>

namespace heddle::report {
namespace {

constexpr std::size_t index_of(Cause cause) noexcept { return static_cast<std::size_t>(cause); }

void add_at(std::vector<Nanoseconds>& times, Id rank, Nanoseconds length) {
  times.resize(std::max<std::size_t>(times.size(), rank + 1));
  times[rank] += length;
}

/// How long the members would wait for the one with the most.
double unevenness_of(const std::vector<Nanoseconds>& times) {
  const Nanoseconds most = std::ranges::max(times);
  double total = 0;
  for (const Nanoseconds time : times) {
    total += seconds(most - time);
  }
  return total;
}

}  // namespace

void Ledger::advance(Nanoseconds time) noexcept {
  if (time <= now_) {
    return;
  }
  const double length = seconds(time - now_);
  crowded_ += counts.working > cores_ ? time - now_ : 0;
  now_ = time;
  most_working = std::max(most_working, static_cast<std::size_t>(counts.working + counts.locked));
  unattributed_[index_of(Cause::locks)].busy -= length * static_cast<double>(counts.locked);
  unattributed_[index_of(Cause::idle_ranks)].busy -=
      length * static_cast<double>(counts.unassigned);

  const bool others_could_work = counts.ready > 0 || counts.absent > 0 || counts.on_devices > 0 ||
                                 counts.transfers > 0 || counts.awaiting_halos > 0;
  if (counts.working == 0 || others_could_work) {
    add_unattributed(length);
    return;
  }
  const auto working = static_cast<double>(counts.working);
  (counts.blocked > 0 ? reading_.with_blocked : reading_.alone) +=
      {.wall = length / working, .busy = length * counts.explained() / working};
}

void Ledger::add_unattributed(double length) noexcept {
  Cause cause = Cause::overhead;
  if (counts.on_devices > 0) {
    cause = Cause::devices;
  } else if (counts.transfers > 0) {
    cause = Cause::transfers;
  } else if (counts.awaiting_halos > 0) {
    cause = Cause::halos;
  } else if (counts.ready <= 0 && counts.in_teams > 0) {
    cause = Cause::barriers;
  }
  unattributed_[index_of(cause)] += {.wall = length, .busy = length * counts.explained()};
}

void Ledger::charge(Cause cause, Id name, const Amount& amount) {
  if (amount.wall > 0) {
    charged_[index_of(cause)][name] += amount;
  }
}

void Ledger::charge_team(Id name, Id rank, Nanoseconds length, const Amount& amount) {
  TeamAccount& account = teams_[name];
  account.waited += amount;
  add_at(account.work, rank, length);
}

void Ledger::delay_member(Id name, Id rank, Nanoseconds length) {
  add_at(teams_[name].locked, rank, length);
}

/// It is imbalance as far as some members had more work over the whole run, and then the locks'
/// fault as far as some waited longer for those. The rest is lost because each barrier waits for
/// whoever was slowest that time.
void Ledger::split_team_waits(std::size_t workers) {
  for (auto& [name, account] : teams_) {
    account.locked.resize(account.work.size());
    Amount rest = account.waited;
    const auto take = [&, place = name](Cause cause, double most) {
      const double share = rest.loss(workers) > most ? most / rest.loss(workers) : 1;
      const Amount part{.wall = share * rest.wall, .busy = share * rest.busy};
      charge(cause, place, part);
      rest = rest - part;
    };
    if (account.work.size() > 1) {
      take(Cause::imbalance, unevenness_of(account.work));
      take(Cause::locks, unevenness_of(account.locked));
    }
    charge(account.work.size() > 1 ? Cause::barriers : Cause::serial, name, rest);
  }
}

void Ledger::settle(Run& run) {
  split_team_waits(run.workers);
  run.crowded = crowded_;
  for (std::size_t cause = 0; cause < cause_count; ++cause) {
    Amount total = unattributed_[cause];
    std::map<Id, double> by_kind;
    for (const auto& [name, amount] : charged_[cause]) {
      total += amount;
      by_kind[run.names[name].kind] += amount.loss(run.workers);
    }
    Loss& loss = run.losses[cause];
    loss = {.seconds = std::max(total.loss(run.workers), 0.0), .wall = total.wall};
    for (const auto& [kind, part] : by_kind) {
      if (part > loss.culprits) {
        loss.culprit = kind;
        loss.culprits = part;
      }
    }
  }
}

}  // namespace heddle::report
