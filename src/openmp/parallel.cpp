#include "openmp/parallel.hpp"

#include <algorithm>

#include "openmp/entry.hpp"
#include "openmp/leader.hpp"
#include "openmp/settings.hpp"

namespace heddle::openmp {
namespace {

bool in_engine_task(const Task& task) noexcept {
  return task.is(Task::eager) ? sched::running_frame() != nullptr
                              : task.member.region.nesting().in_engine_task;
}

/// Takes up to `wanted` threads, the caller included, from those that the limit leaves.
int claim_threads(Origin& origin, int wanted, int limit) noexcept {
  int busy = origin.threads.load(std::memory_order_relaxed);
  int granted = 1;
  do {
    granted = std::clamp(limit - busy + 1, 1, wanted);
  } while (!origin.threads.compare_exchange_weak(busy, busy + granted - 1));
  return granted;
}

int wanted_threads(const Task& task, TeamRequest request) noexcept {
  const Controls& controls = task.controls();
  const Nesting& outer = task.member.region.nesting();
  if (outer.active_level >= controls.most_active_levels) {
    return 1;
  }
  const int asked = request.threads > 0 ? request.threads : controls.threads;
  const int idle_cores = std::max(settings().cores / outer.crowd, 1);
  return controls.dynamic.value_or(false) ? std::min(asked, idle_cores) : asked;
}

Binding binding_for(TeamRequest request, Binding usual) noexcept {
  return usual != Binding::none && request.binding != Binding::none ? request.binding : usual;
}

Binding inner_binding_for(TeamRequest request, const Nesting& outer) noexcept {
  const std::vector<Binding>& listed = settings().binding_by_level;
  if (std::cmp_less(outer.level + 1, listed.size())) {
    return listed[static_cast<std::size_t>(outer.level) + 1];
  }
  const Binding usual = outer.inner_binding;
  return request.passes_binding_on ? binding_for(request, usual) : usual;
}

Controls controls_at(int level, Controls inherited) noexcept {
  const std::vector<int>& threads = settings().threads_by_level;
  if (std::cmp_less(level, threads.size())) {
    inherited.threads = threads[static_cast<std::size_t>(level)];
  }
  return inherited;
}

void run_as_initial(Origin& origin, const Controls& controls, Job job) {
  const Task& task = Task::current();
  const Nesting nesting{.origin = &origin,
                        .crowd = task.member.region.nesting().crowd,
                        .in_engine_task = in_engine_task(task),
                        .inner_binding = settings().binding_by_level.front(),
                        .leader = task.member.position};
  Leader& leader = Leader::current();
  leader.begin({}, nesting, controls, job);
  job.code(job.data);
  leader.end();
}

}  // namespace

bool is_dynamic(const Task& task) noexcept {
  return task.controls().dynamic.value_or(in_engine_task(task));
}

void begin_parallel(TeamRequest request, Job job) noexcept {
  const Task& task = Task::current();
  const Controls& controls = task.controls();
  const Nesting& outer = task.member.region.nesting();
  const Nesting nesting{.origin = outer.origin,
                        .parent = &task.member,
                        .level = outer.level + 1,
                        .active_level = outer.active_level,
                        .crowd = outer.crowd,
                        .in_engine_task = in_engine_task(task),
                        .binding = binding_for(request, outer.inner_binding),
                        .inner_binding = inner_binding_for(request, outer),
                        .leader = task.member.position};

  Leader::Demand demand{.threads = wanted_threads(task, request), .body = request.body};
  demand.may_shrink = nesting.in_engine_task && controls.dynamic.value_or(request.threads == 0);
  if (controls.thread_limit != unlimited && demand.threads > 1) {
    demand.threads = claim_threads(*outer.origin, demand.threads, controls.thread_limit);
    demand.claimed = demand.threads - 1;
  }
  Leader::current().begin(demand, nesting, controls_at(nesting.level, controls), job);
}

void end_parallel() noexcept { Leader::current().end(); }

LeagueRequest LeagueRequest::with_defaults() const noexcept {
  return {.teams = teams > 0 ? teams : std::max(settings().teams.load(), 1),
          .thread_limit = thread_limit > 0 ? thread_limit : settings().teams_thread_limit.load()};
}

void run_teams(LeagueRequest request, Job job) {
  request = request.with_defaults();
  Controls controls = Task::current().controls();
  controls.thread_limit = request.thread_limit > 0 ? request.thread_limit : controls.thread_limit;
  for (int number = 0; number < request.teams; ++number) {
    Origin origin{.team_number = number, .team_count = request.teams};
    run_as_initial(origin, controls, job);
  }
}

void run_target(int thread_limit, Job job) {
  Controls controls = settings().initial;
  controls.thread_limit = thread_limit > 0 ? thread_limit : controls.thread_limit;
  Origin origin;
  run_as_initial(origin, controls, job);
}

void end_idle_threads() noexcept {
  Leader::current().release_threads();
  try {
    sched::end_free_threads();
  } catch (const std::exception& fault) {
    stop(fault);
  }
}

}  // namespace heddle::openmp
