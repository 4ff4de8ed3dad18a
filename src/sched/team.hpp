#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "platform/polling.hpp"
#include "sched/frames.hpp"
#include "sched/source.hpp"

namespace heddle::sched {

/// Threads that run jobs together, and meet at barriers. Rank 0, the leader, made the team and
/// destroys it. team.md explains the protocol.
///
/// For each job, every member calls begin_job(), any number of barrier(), and end_job().
class HEDDLE_API Team : public Source {
 public:
  struct Job {
    void (*code)(void*);
    void* data;
  };

  /// Stands for tasks that no member's log accounts for, and keeps barriers from completing.
  struct Hold {
    std::uint64_t barrier;
    std::uint64_t job;
  };

  /// `members` are from Roster::hire(). A lone leader need not have a worker, and may give null.
  Team(std::span<Worker* const> members, platform::Patience patience);
  ~Team() override;

  [[nodiscard]] std::uint32_t size() const noexcept { return size_; }
  [[nodiscard]] platform::Patience patience() const noexcept { return patience_; }
  [[nodiscard]] bool may_include(const Worker& worker) const noexcept;

  // The leader, between jobs.

  /// Says what the next job is, for messages.
  void set_code(std::uintptr_t code) noexcept { seats_.front().code = code; }
  [[nodiscard]] std::uintptr_t code() const noexcept final { return seats_.front().code; }

  /// Has the others call run(). False if they have left, and the team is of no further use.
  [[nodiscard]] bool try_start(Job job) noexcept;
  /// Returns when no other thread uses the team. It must come before the destructors.
  void disband() noexcept;

  // Members.

  /// The life of a hired worker, until the team is idle for too long or disbands.
  void serve(Worker& self, std::uint32_t rank) noexcept;

  void begin_job(std::uint32_t rank) noexcept;
  /// Returns when all have come and nothing is held, or the job is cancelled, which gives false.
  /// Runs the team's tasks meanwhile. The member has joined its own.
  bool barrier(std::uint32_t rank) noexcept;
  /// After barrier() has given false: returns when each member has come to it, or left the job.
  void await_the_rest(std::uint32_t rank) const noexcept;
  /// The job's last barrier, which even cancellation does not skip.
  void join(std::uint32_t rank) noexcept;
  void end_job(std::uint32_t rank) noexcept;

  /// Counts this member's barriers, over all jobs.
  [[nodiscard]] std::uint64_t barriers_passed(std::uint32_t rank) const noexcept {
    return seats_[rank].barriers;
  }

  /// Members may then skip barriers, so the team is of no use after this job.
  void cancel() noexcept;
  [[nodiscard]] bool is_cancelled() const noexcept {
    return cancelled_.load(std::memory_order_acquire);
  }

  /// From a task, or a member that has not come to the barrier.
  [[nodiscard]] Hold hold(std::uint32_t rank) noexcept;
  void release_hold(Hold hold) noexcept;
  [[nodiscard]] std::size_t hold_count() const noexcept {
    return holds_.load(std::memory_order_relaxed);
  }

 protected:
  virtual void run(std::uint32_t rank, Job job) noexcept = 0;

 private:
  class Meeting;

  /// Only its member writes it.
  struct alignas(platform::cache_distance) Seat {
    // Read by others only in a cancelled job. release: pairs with await_the_rest().
    std::atomic<std::uint64_t> barriers_reached{0};
    std::atomic<std::uint64_t> joins_reached{0};

    std::uint64_t barriers = 0;
    std::uint64_t jobs = 0;  // Finished.
    std::uint32_t outer_rank = 0;
    std::uintptr_t code = 0;  // Only in the leader's.
    std::optional<TaskFrame> frame;
  };

  /// The gate holds twice the number of jobs started, plus this once the members may leave.
  static constexpr std::uint64_t closed = 1;

  [[nodiscard]] bool has_work() const noexcept final { return false; }
  bool help(Worker& /*helper*/) noexcept final { return false; }
  void dispose() noexcept final {}

  [[nodiscard]] std::int64_t barrier_goal(std::uint64_t barrier) const noexcept;
  [[nodiscard]] std::int64_t join_goal(std::uint64_t job) const noexcept;
  bool arrive(std::atomic<std::int64_t>& counter, std::int64_t goal) noexcept;
  void wake_sleepers() noexcept;
  void help_until(const auto& is_over) noexcept;
  bool await_job(const Worker& self, std::uint64_t jobs_done) noexcept;

  const std::uint32_t size_;
  const platform::Patience patience_;
  const std::vector<Worker*> members_;
  std::uint64_t member_bits_ = 0;
  std::vector<Seat> seats_;
  std::atomic<bool> cancelled_{false};

  alignas(platform::cache_distance) std::atomic<std::uint64_t> gate_{0};
  Job job_{};  // Published by the gate.

  // Arrivals, less holds. They only ever approach the next multiple of the size.
  alignas(platform::cache_distance) std::array<std::atomic<std::int64_t>, 2> at_barrier_{};
  std::atomic<std::int64_t> at_join_{0};
  std::atomic<bool> has_sleepers_{false};

  alignas(platform::cache_distance) std::atomic<std::size_t> holds_{0};
  std::atomic<std::uint32_t> serving_{0};
};

}  // namespace heddle::sched
