// The constructs that begin a region: `parallel`, `teams` and `target`.
#pragma once

#include "openmp/region.hpp"

namespace heddle::openmp {

using Job = sched::Team::Job;

/// The clauses of a `parallel` construct. Zero means that there is none.
struct TeamRequest {
  int threads = 0;
  Binding binding = Binding::none;
  bool passes_binding_on = false;  // To inner regions that have none of their own, as libgomp does.
  void (*body)() = nullptr;        // The user's code, if the job's is the runtime's own.
};

/// Starts `job` on the other members. The caller is then the leader, and runs its own share.
void begin_parallel(TeamRequest request, Job job) noexcept;
void end_parallel() noexcept;

inline void run_parallel(TeamRequest request, Job job) {
  begin_parallel(request, job);
  job.code(job.data);
  end_parallel();
}

/// Whether the regions that `task` begins may get fewer threads than it asks for.
[[nodiscard]] bool is_dynamic(const Task& task) noexcept;

/// The clauses of a `teams` construct. Zero means that there is none.
struct LeagueRequest {
  int teams = 0;
  int thread_limit = 0;

  /// Fills in what the settings say. The thread limit may stay zero.
  [[nodiscard]] LeagueRequest with_defaults() const noexcept;
};

/// The teams run one after the other, and each may use all the threads.
void run_teams(LeagueRequest request, Job job);
/// Runs `job` as a new initial thread would, on the host.
void run_target(int thread_limit, Job job);

/// Ends the threads that wait for this one's next region, and those that no other thread counts on.
void end_idle_threads() noexcept;

}  // namespace heddle::openmp
