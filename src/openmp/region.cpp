#include "openmp/region.hpp"

#include <utility>

#include "openmp/affinity.hpp"
#include "openmp/entry.hpp"
#include "openmp/settings.hpp"
#include "sched/roster.hpp"

namespace heddle::openmp {

void join_pool() noexcept {
  if (detail::this_thread.worker == nullptr) [[unlikely]] {
    try {
      sched::join_pool_for_teams();
    } catch (const std::exception& fault) {
      stop(fault);
    }
  }
}

Member::Member(Region& its_region, std::uint32_t its_rank) noexcept
    : region(its_region),
      rank(its_rank),
      task(*this, nullptr),
      workshare_(&its_region.workshares_.origin()) {}

void Member::barrier() noexcept {
  if (!cancellable_barrier()) [[unlikely]] {
    region.await_the_rest(rank);
  }
}

bool Member::cancellable_barrier() noexcept {
  if (!task.is_empty()) {
    task.await_descendants({.team = &region, .whole_team = true});
  }
  return region.barrier(rank);
}

bool Member::claim_single() noexcept {
  std::uint64_t unclaimed = singles_++;
  const bool is_claimed =
      region.singles_.load(std::memory_order_relaxed) == unclaimed &&
      region.singles_.compare_exchange_strong(unclaimed, singles_, std::memory_order_relaxed);
  if (is_claimed) {
    trace_share(platform::trace::Share::single);
  }
  return is_claimed;
}

void* Member::broadcast(void* given) noexcept {
  if (given != nullptr) {
    region.broadcast_ = given;
  }
  barrier();
  return region.broadcast_;
}

void Member::cancel_workshare() noexcept {
  region.cancelled_before_barrier_.store(region.barriers_passed(rank) + 1);
}

bool Member::workshare_is_cancelled() const noexcept {
  return region.cancelled_before_barrier_.load() == region.barriers_passed(rank) + 1;
}

Region::Region(std::span<sched::Worker* const> workers, platform::Patience patience)
    : Team(workers, patience),
      first_mode_(settings().cancellation ? Task::cancellable : 0),
      minds_places_(!settings().places.empty() || settings().display_affinity),
      workshares_(size()) {
  for (std::uint32_t rank = 0; rank < size(); ++rank) {
    members_.push_back(std::make_unique<Member>(*this, rank));
  }
}

void Region::prepare(const Nesting& nesting, const Controls& controls) noexcept {
  if (nesting != nesting_) {
    nesting_ = nesting;
  }
  root_.reset(controls);
  if (cancelled_before_barrier_.load(std::memory_order_relaxed) != 0) {
    cancelled_before_barrier_.store(0, std::memory_order_relaxed);
  }
}

Task& Region::become_initial() noexcept {
  Member& member = *members_.front();
  member.position = nesting_.leader;
  member.task.environment = &root_.environment();
  member.task.mode = first_mode_ | Task::eager | Task::unlinked;
  running_task = &member.task;
  return member.task;
}

void Region::run(std::uint32_t rank, Job job) noexcept {
  enter(rank);
  job.code(job.data);
  leave(rank);
}

void Region::enter(std::uint32_t rank) noexcept {
  begin_job(rank);
  Member& member = *members_[rank];
  member.task.environment = &root_.environment();
  member.task.mode = first_mode_;
  member.task.push();
  member.outer_task_ = std::exchange(running_task, &member.task);
  if (minds_places_) [[unlikely]] {
    take_place(member);
  }
}

void Region::leave(std::uint32_t rank) noexcept {
  Member& member = *members_[rank];
  if (!member.task.is_empty() || !member.task.is_plain()) {
    member.task.await_descendants({.team = this, .whole_team = true});
  }
  join(rank);
  member.task.pop();
  running_task = member.outer_task_;
  end_job(rank);
}

void Region::take_place(Member& member) noexcept {
  if (!settings().places.empty()) {
    member.position = position_in_team(nesting_.leader, nesting_.binding,
                                       static_cast<int>(member.rank), static_cast<int>(size()));
    bind_to_place(member.position.place);
  }
  if (settings().display_affinity && size() > 1) {
    display_affinity_if_changed();
  }
}

}  // namespace heddle::openmp
