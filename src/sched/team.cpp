#include "sched/team.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "sched/observation.hpp"
#include "sched/pool.hpp"
#include "sched/wait.hpp"
#include "sched/worker.hpp"

namespace heddle::sched {
namespace {

/// Between jobs, members look for no other work. This bounds how long that can keep a task waiting.
constexpr platform::Duration longest_stay_in_busy_pool = std::chrono::microseconds(200);

}  // namespace

class Team::Meeting : public Wait {
 public:
  explicit Meeting(Team& team) : Wait(nullptr, {.team = &team, .whole_team = true}), team_(team) {}

  // seq_cst, like the counters: the sleeper sees the last arrival, or that sees the sleeper.
  void ask_to_be_woken() noexcept final { team_.has_sleepers_.store(true); }

 protected:
  ~Meeting() = default;

 private:
  Team& team_;
};

Team::Team(std::span<Worker* const> members, platform::Patience patience)
    : size_(static_cast<std::uint32_t>(members.size())),
      patience_(patience),
      members_(members.begin(), members.end()),
      seats_(size_) {
  mark_as_root_of(*this);
  for (const Worker* member : members_) {
    member_bits_ |= member != nullptr ? member->id_bit() : 0;
  }
}

Team::~Team() = default;

bool Team::may_include(const Worker& worker) const noexcept {
  return (member_bits_ & worker.id_bit()) != 0;
}

// Between jobs.

bool Team::try_start(Job job) noexcept {
  if (is_observed()) [[unlikely]] {
    observe_fork(this, {.construct = Construct::region, .code = code()}, size_);
  }
  if (size_ == 1) {
    return true;
  }
  job_ = job;
  std::uint64_t idle = 2 * seats_[0].jobs;
  // release: pairs with await_job(), and publishes whatever the leader has prepared.
  if (!gate_.compare_exchange_strong(idle, idle + 2, std::memory_order_release)) {
    trace(Event::resume);
    return false;
  }
  if (idle == 0) {
    serving_.store(size_ - 1, std::memory_order_relaxed);
    for (std::uint32_t rank = 1; rank < size_; ++rank) {
      members_[rank]->employment().post({.team = this, .rank = rank});
      members_[rank]->parker().unpark();
    }
  }
  return true;
}

void Team::disband() noexcept {
  gate_.fetch_or(closed, std::memory_order_relaxed);
  // acquire: pairs with serve().
  platform::poll_until(patience_, [this] { return serving_.load(std::memory_order_acquire) == 0; });
}

void Team::serve(Worker& self, std::uint32_t rank) noexcept {
  do {
    run(rank, job_);
  } while (await_job(self, seats_[rank].jobs));
  self.employment().become_free();
  serving_.fetch_sub(1, std::memory_order_release);
}

bool Team::await_job(const Worker& self, std::uint64_t jobs_done) noexcept {
  std::uint64_t idle = 2 * jobs_done;
  const auto has_news = [&] { return gate_.load(std::memory_order_acquire) != idle; };
  const platform::Patience turn{.spin = std::min(patience_.spin, longest_stay_in_busy_pool),
                                .is_crowded = patience_.is_crowded};
  const Pool& pool = self.pool();
  for (platform::Duration left = patience_.spin; !platform::spin_until(turn, has_news);) {
    left -= turn.spin;
    if (left <= platform::Duration{} || (pool.is_staffed() && pool.size() > 1)) {
      // The first to give up closes the gate for all, unless the leader has just started a job.
      gate_.compare_exchange_strong(idle, idle | closed, std::memory_order_relaxed);
      break;
    }
  }
  return gate_.load(std::memory_order_acquire) / 2 > jobs_done;
}

// Within a job.

void Team::begin_job(std::uint32_t rank) noexcept {
  Worker& self = Worker::current();
  Seat& seat = seats_[rank];
  seat.outer_rank = std::exchange(self.rank, rank);
  seat.frame.emplace(*this, TaskFrame::Role::helper);
  self.search().forget_absence();
  trace(Event::member, address_of(this), rank);
}

void Team::end_job(std::uint32_t rank) noexcept {
  Seat& seat = seats_[rank];
  seat.frame.reset();
  Worker::current().rank = seat.outer_rank;
  if (rank == 0) {
    trace(Event::resume);
  }
}

std::int64_t Team::barrier_goal(std::uint64_t barrier) const noexcept {
  return static_cast<std::int64_t>(((barrier / 2) + 1) * size_);
}

std::int64_t Team::join_goal(std::uint64_t job) const noexcept {
  return static_cast<std::int64_t>((job + 1) * size_);
}

/// True for the arrival that completes the count.
inline bool Team::arrive(std::atomic<std::int64_t>& counter, std::int64_t goal) noexcept {
  detail::protocol_step();
  if (counter.fetch_add(1) + 1 != goal) {
    return false;
  }
  detail::protocol_step();
  if (has_sleepers_.load()) [[unlikely]] {
    wake_sleepers();
  }
  return true;
}

void Team::wake_sleepers() noexcept {
  has_sleepers_.store(false);
  for (Worker* member : members_) {
    if (member != nullptr) {
      member->parker().unpark();
    }
  }
}

void Team::help_until(const auto& is_over) noexcept {
  struct Until final : Meeting {
    Until(Team& team, decltype(is_over) given) : Meeting(team), condition(given) {}
    bool can_go_on() noexcept override { return condition(); }
    decltype(is_over) condition;
  };
  if (!platform::spin_briefly(patience_, is_over)) {
    Until wait(*this, is_over);
    Worker::current().search().help_during(wait);
  }
}

bool Team::barrier(std::uint32_t rank) noexcept {
  trace(Event::wait, address_of(this), Reason::barrier);
  Seat& seat = seats_[rank];
  std::atomic<std::int64_t>& counter = at_barrier_[seat.barriers % 2];
  const std::int64_t goal = barrier_goal(seat.barriers);
  seat.barriers_reached.store(seat.barriers + 1, std::memory_order_release);
  if (!arrive(counter, goal)) {
    help_until([&] { return counter.load() >= goal || cancelled_.load(); });
  }
  ++seat.barriers;
  trace(Event::resume);
  return !is_cancelled();
}

void Team::await_the_rest(std::uint32_t rank) const noexcept {
  const Seat& own = seats_[rank];
  for (const Seat& other : seats_) {
    platform::poll_until(patience_, [&] {
      return other.barriers_reached.load(std::memory_order_acquire) >= own.barriers ||
             other.joins_reached.load(std::memory_order_acquire) > own.jobs;
    });
  }
}

void Team::join(std::uint32_t rank) noexcept {
  trace(Event::wait, address_of(this), Reason::barrier);
  Seat& seat = seats_[rank];
  const std::int64_t goal = join_goal(seat.jobs);
  seat.joins_reached.store(seat.jobs + 1, std::memory_order_release);
  if (!arrive(at_join_, goal)) {
    // The next job's holds can lower the count again, but only once the gate has moved on.
    const std::uint64_t next_job = 2 * (seat.jobs + 2);
    help_until([&] { return at_join_.load() >= goal || gate_.load() >= next_job; });
  }
  ++seat.jobs;
  trace(Event::end);
}

void Team::cancel() noexcept {
  cancelled_.store(true);
  wake_sleepers();
}

Team::Hold Team::hold(std::uint32_t rank) noexcept {
  const Hold hold{.barrier = seats_[rank].barriers, .job = seats_[rank].jobs};
  holds_.fetch_add(1, std::memory_order_relaxed);
  at_barrier_[hold.barrier % 2].fetch_sub(1);
  at_join_.fetch_sub(1);
  return hold;
}

void Team::release_hold(Hold hold) noexcept {
  holds_.fetch_sub(1, std::memory_order_relaxed);
  arrive(at_barrier_[hold.barrier % 2], barrier_goal(hold.barrier));
  arrive(at_join_, join_goal(hold.job));
}

}  // namespace heddle::sched
