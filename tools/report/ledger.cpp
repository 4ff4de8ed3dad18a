#include "ledger.hpp"

#include <algorithm>

namespace heddle::report {
namespace {

constexpr std::size_t index_of(Cause cause) noexcept { return static_cast<std::size_t>(cause); }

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

  const bool others_could_work =
      counts.ready > 0 || counts.absent > 0 || counts.on_devices > 0 || counts.transfers > 0;
  if (counts.working == 0 || others_could_work) {
    add_unattributed(length);
    return;
  }
  const auto working = static_cast<double>(counts.working);
  (counts.blocked > 0 ? reading_.with_blocked : reading_.alone) +=
      {.wall = length / working,
       .busy = length * (working + static_cast<double>(counts.locked)) / working};
}

void Ledger::add_unattributed(double length) noexcept {
  Cause cause = Cause::overhead;
  if (counts.on_devices > 0) {
    cause = Cause::devices;
  } else if (counts.transfers > 0) {
    cause = Cause::transfers;
  } else if (counts.ready <= 0 && counts.in_teams > 0) {
    cause = Cause::barriers;
  }
  unattributed_[index_of(cause)] +=
      {.wall = length, .busy = length * static_cast<double>(counts.working + counts.locked)};
}

void Ledger::charge(Cause cause, Id name, const Amount& amount) {
  if (amount.wall > 0) {
    charged_[index_of(cause)][name] += amount;
  }
}

void Ledger::charge_team(Id name, Id rank, Nanoseconds length, const Amount& amount) {
  TeamAccount& account = teams_[name];
  account.waited += amount;
  account.work.resize(std::max<std::size_t>(account.work.size(), rank + 1));
  account.work[rank] += length;
}

/// It is imbalance as far as some members had more work over the whole run. The rest is lost
/// because each barrier waits for whoever was slowest that time.
void Ledger::split_team_waits(std::size_t workers) {
  for (const auto& [name, account] : teams_) {
    double uneven = 0;
    const Nanoseconds most = std::ranges::max(account.work);
    for (const Nanoseconds work : account.work) {
      uneven += seconds(most - work);
    }
    const double loss = account.waited.loss(workers);
    const double share = loss > uneven ? uneven / loss : 1;
    const Amount part{.wall = share * account.waited.wall, .busy = share * account.waited.busy};
    charge(account.work.size() > 1 ? Cause::imbalance : Cause::serial, name, part);
    charge(account.work.size() > 1 ? Cause::barriers : Cause::serial, name, account.waited - part);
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
