// The routines that ask about the team and the task, and that change their controls.
#include <ctime>

#include "deps/event.hpp"
#include "openmp/api/fortran.hpp"
#include "openmp/parallel.hpp"
#include "openmp/settings.hpp"
#include "platform/cpus.hpp"

namespace heddle::openmp {
namespace {

constexpr unsigned monotonic_bit = 0x8000'0000;

const Controls& controls() noexcept { return Task::current().controls(); }
const Nesting& nesting() noexcept { return Member::current().region.nesting(); }

template <class Field>
void set(Field Controls::* field, const std::type_identity_t<Field>& value) {
  Task::current().change_controls([&](Controls& changed) { changed.*field = value; });
}

/// Null if there is no such level.
const Member* ancestor_at(int level) noexcept {
  const Member* member = level >= 0 ? &Member::current() : nullptr;
  while (member != nullptr && member->region.nesting().level != level) {
    member = member->region.nesting().parent;
  }
  return member;
}

/// Once threads are bound, their masks no longer say what the process may use.
int count_cpus() {
  return settings().places.empty() ? static_cast<int>(platform::allowed_cpus().size())
                                   : settings().cpus;
}

double seconds_from(int (*ask)(clockid_t, timespec*)) noexcept {
  timespec time{};
  ask(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + (1e-9 * static_cast<double>(time.tv_nsec));
}

}  // namespace

HEDDLE_QUERY(int, omp_get_thread_num, running_task != nullptr ? int(running_task->rank) : 0)
HEDDLE_QUERY(int, omp_get_num_threads,
             running_task != nullptr ? int(running_task->team->size()) : 1)
HEDDLE_QUERY(int, omp_get_num_procs, count_cpus())
HEDDLE_QUERY(int, omp_in_parallel, int(nesting().active_level > 0))
HEDDLE_QUERY(int, omp_get_level, nesting().level)
HEDDLE_QUERY(int, omp_get_active_level, nesting().active_level)
HEDDLE_QUERY(int, omp_get_num_teams, nesting().origin->team_count)
HEDDLE_QUERY(int, omp_get_team_num, nesting().origin->team_number)
HEDDLE_QUERY(int, omp_in_final, int(Task::current().is(Task::is_final)))
HEDDLE_QUERY(int, omp_in_explicit_task, int(Task::current().outer != nullptr))

HEDDLE_QUERY(int, omp_get_max_threads, controls().threads)
HEDDLE_QUERY(int, omp_get_thread_limit, controls().thread_limit)
HEDDLE_QUERY(int, omp_get_dynamic, int(is_dynamic(Task::current())))
HEDDLE_QUERY(int, omp_get_nested,
             int(controls().most_active_levels > std::max(nesting().active_level, 1)))
HEDDLE_QUERY(int, omp_get_max_active_levels, controls().most_active_levels)
HEDDLE_QUERY(int, omp_get_supported_active_levels, supported_active_levels)
HEDDLE_QUERY(int, omp_get_default_device, controls().default_device)
HEDDLE_QUERY(int, omp_get_cancellation, int(settings().cancellation))
HEDDLE_QUERY(int, omp_get_max_task_priority, settings().highest_priority)
HEDDLE_QUERY(int, omp_get_max_teams, settings().teams.load())
HEDDLE_QUERY(int, omp_get_teams_thread_limit, settings().teams_thread_limit.load())
HEDDLE_QUERY(double, omp_get_wtime, seconds_from(clock_gettime))
HEDDLE_QUERY(double, omp_get_wtick, seconds_from(clock_getres))

HEDDLE_ENTRY int omp_get_ancestor_thread_num(int level) {
  const Member* member = ancestor_at(level);
  return member != nullptr ? static_cast<int>(member->rank) : -1;
}

HEDDLE_ENTRY int omp_get_team_size(int level) {
  const Member* member = ancestor_at(level);
  return member != nullptr ? static_cast<int>(member->region.size()) : -1;
}

HEDDLE_ENTRY void omp_set_num_threads(int count) { set(&Controls::threads, std::max(count, 1)); }
HEDDLE_ENTRY void omp_set_dynamic(int is_on) { set(&Controls::dynamic, is_on != 0); }
HEDDLE_ENTRY void omp_set_default_device(int device) { set(&Controls::default_device, device); }

HEDDLE_ENTRY void omp_set_max_active_levels(int levels) {
  if (levels >= 0) {
    set(&Controls::most_active_levels, std::min(levels, supported_active_levels));
  }
}

HEDDLE_ENTRY void omp_set_nested(int is_on) {
  omp_set_max_active_levels(is_on != 0 ? unlimited : std::min(controls().most_active_levels, 1));
}

HEDDLE_ENTRY void omp_set_num_teams(int count) {
  if (count >= 0) {
    settings().teams = count;
  }
}

HEDDLE_ENTRY void omp_set_teams_thread_limit(int limit) {
  if (limit >= 0) {
    settings().teams_thread_limit = limit;
  }
}

HEDDLE_ENTRY void omp_display_env(int /*is_verbose*/) { display(settings()); }

HEDDLE_FORTRAN_INTEGER(int, omp_get_ancestor_thread_num)
HEDDLE_FORTRAN_INTEGER(int, omp_get_team_size)
HEDDLE_FORTRAN_INTEGER(void, omp_set_num_threads)
HEDDLE_FORTRAN_INTEGER(void, omp_set_dynamic)
HEDDLE_FORTRAN_INTEGER(void, omp_set_default_device)
HEDDLE_FORTRAN_INTEGER(void, omp_set_max_active_levels)
HEDDLE_FORTRAN_INTEGER(void, omp_set_nested)
HEDDLE_FORTRAN_INTEGER(void, omp_set_num_teams)
HEDDLE_FORTRAN_INTEGER(void, omp_set_teams_thread_limit)
HEDDLE_FORTRAN_INTEGER(void, omp_display_env)

HEDDLE_ENTRY void omp_set_schedule(unsigned code, int chunk) {
  const unsigned kind = code & ~monotonic_bit;
  if (kind >= unsigned(Schedule::Kind::fixed) && kind <= unsigned(Schedule::Kind::automatic)) {
    set(&Controls::schedule, Schedule::of(static_cast<Schedule::Kind>(kind), chunk, code != kind));
  }
}

HEDDLE_ENTRY void omp_set_schedule_(const unsigned* code, const int* chunk) {
  omp_set_schedule(*code, *chunk);
}

HEDDLE_ENTRY void omp_set_schedule_8_(const unsigned* code, const std::int64_t* chunk) {
  omp_set_schedule(*code, narrow(*chunk));
}

HEDDLE_ENTRY void omp_get_schedule(unsigned* code, int* chunk) {
  const Schedule& schedule = controls().schedule;
  *code = unsigned(schedule.kind) | (schedule.is_monotonic ? monotonic_bit : 0);
  *chunk = static_cast<int>(schedule.chunk);
}

/// gfortran's module has no name for the modifier.
HEDDLE_ENTRY void omp_get_schedule_(unsigned* code, int* chunk) {
  omp_get_schedule(code, chunk);
  *code &= ~monotonic_bit;
}

HEDDLE_ENTRY void omp_get_schedule_8_(unsigned* code, std::int64_t* chunk) {
  int narrow_chunk = 0;
  omp_get_schedule_(code, &narrow_chunk);
  *chunk = narrow_chunk;
}

HEDDLE_ENTRY void omp_fulfill_event(deps::Event* event) { event->fulfil(); }
HEDDLE_ENTRY void omp_fulfill_event_(deps::Event* event) { event->fulfil(); }  // By value.

HEDDLE_ENTRY int omp_pause_resource_all(int /*kind*/) {
  if (nesting().level > 0) {
    return -1;
  }
  end_idle_threads();
  return 0;
}

HEDDLE_ENTRY int omp_pause_resource(int kind, int device) {
  return is_host(device) ? omp_pause_resource_all(kind) : -1;
}

HEDDLE_ENTRY int omp_pause_resource_all_(const int* kind) { return omp_pause_resource_all(*kind); }

HEDDLE_ENTRY int omp_pause_resource_(const int* kind, const int* device) {
  return omp_pause_resource(*kind, *device);
}

}  // namespace heddle::openmp
