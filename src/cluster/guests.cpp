#include "cluster/guests.hpp"

#include <utility>

#include "cluster/failures.hpp"
#include "devices/runtime.hpp"
#include "sched/pool.hpp"
#include "sched/wait.hpp"
#include "sched/worker.hpp"

namespace heddle::cluster {
namespace {

/// What a record needs in place of a log.
struct Luggage {
  std::unique_ptr<std::byte[]> record;
  std::vector<std::shared_ptr<void>> lists{};
};

class Guest final : public devices::Task {
 public:
  Guest(Guests& guests, detail::record& its_record, Luggage luggage, const Assignment& assignment)
      : Task(guests, its_record), ticket(assignment.ticket), luggage_(std::move(luggage)) {
    priority = assignment.priority;
    serial = assignment.serial;
  }

  const std::uint64_t ticket;

 private:
  void enter(sched::TaskFrame& frame) noexcept override { frame.set_running(this); }

  bool call() noexcept override {
    try {
      form()->can.run(record);
    } catch (...) {
      record_failure();
    }
    return !failure;
  }

  void record_failure() noexcept override { failure = std::current_exception(); }

  Luggage luggage_;
};

}  // namespace

class Guests::Idleness final : public sched::Wait {
 public:
  explicit Idleness(Guests& guests) : Wait(&guests), guests_(guests) {}

  bool can_go_on() noexcept override {
    return guests_.has_work() || guests_.is_dismissed_.load(std::memory_order_relaxed);
  }
  void ask_to_be_woken() noexcept override {}  // Both causes always unpark it.

 private:
  Guests& guests_;
};

Guests::Guests(const devices::Catalogue& catalogue, Pacer& pacer)
    : Employer(devices::Runtime::instance()), catalogue_(catalogue), pacer_(pacer) {
  open(sched::Worker::current_with_helpers(), nullptr);
}

void Guests::serve() noexcept {
  while (!is_dismissed_.load(std::memory_order_relaxed)) {
    help(owner());
    Idleness wait(*this);
    owner().search().help_during(wait);
  }
}

void Guests::dismiss() noexcept {
  is_dismissed_.store(true, std::memory_order_relaxed);
  owner().parker().unpark();
}

policy::Job* Guests::unpack(const Assignment& assignment,
                            std::span<const detail::location> operands,
                            std::span<const std::byte> arguments) {
  try {
    const detail::remote_form::operations& form = catalogue_.forms.at(assignment.form - 1)->can;
    Luggage luggage{.record = std::make_unique_for_overwrite<std::byte[]>(form.record_bytes)};
    detail::arrival in{.bytes = detail::parcel_reader(arguments),
                       .where = operands.data(),
                       .lists = luggage.lists};
    detail::record& record = form.unpack(
        luggage.record.get(), *catalogue_.tasks.at(assignment.task - 1), assignment.kinds, in);
    return new Guest(*this, record, std::move(luggage), assignment);
  } catch (...) {
    reply({.ticket = assignment.ticket}, std::current_exception());
    return nullptr;
  }
}

void Guests::submit(std::span<policy::Job* const> jobs) {
  here_.fetch_add(jobs.size(), std::memory_order_relaxed);
  runtime.submit(jobs, data::host);
}

void Guests::offer_host_work() noexcept {
  has_work_.store(true, std::memory_order_relaxed);
  offer();
  owner().parker().unpark();
}

bool Guests::help(sched::Worker& /*helper*/) noexcept {
  sched::TaskFrame frame(*this, sched::TaskFrame::Role::helper);
  const auto any = [](const policy::Job& /*job*/) { return true; };
  const auto withdraw = [this] { has_work_.store(false, std::memory_order_relaxed); };
  bool has_helped = false;
  while (run_next(frame, any, withdraw)) {
    has_helped = true;
  }
  return has_helped;
}

void Guests::conclude(std::unique_ptr<devices::Task> task,
                      std::vector<policy::Job*>& /*released*/) noexcept {
  const double seconds = task->seconds.value_or(0);
  const std::size_t executor = task->space == data::host
                                   ? sched::Worker::current().seat()
                                   : sched::Pool::instance().size() + task->space - 1;
  reply({.ticket = static_cast<Guest&>(*task).ticket,
         .seconds = seconds,
         .executor = static_cast<std::uint32_t>(executor)},
        task->failure);
  // Otherwise this worker sends the reply, or it waits to go with those of other short tasks.
  if (here_.fetch_sub(1, std::memory_order_relaxed) == 1 || task->space != data::host) {
    pacer_.wake();
  }
}

void Guests::reply(Outcome outcome, const std::exception_ptr& failure) {
  outcome.ended_at = devices::Runtime::now();
  outcome.has_failed = bool(failure);
  const std::lock_guard guard(mutex_);
  put(replies_, Reply::finished);
  put(replies_, outcome);
  if (failure) {
    put_failure(replies_, failure);
  }
}

void Guests::take_replies(Parcel& out) {
  const std::lock_guard guard(mutex_);
  detail::put_bytes(out, replies_);
  replies_.clear();
}

}  // namespace heddle::cluster
