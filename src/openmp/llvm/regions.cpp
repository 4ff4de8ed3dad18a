// Regions, barriers, `single`, `critical`, cancellation, and the smaller directives.
#include <string>
#include <utility>

#include "openmp/allocators.hpp"
#include "openmp/cancellation.hpp"
#include "openmp/llvm/abi.hpp"
#include "openmp/llvm/microtask.hpp"
#include "openmp/lock.hpp"
#include "openmp/settings.hpp"
#include "platform/errors.hpp"
#include "platform/fence.hpp"

namespace heddle::openmp::llvm {
namespace {

// Clauses arrive in calls of their own, just before their construct.
[[gnu::tls_model("initial-exec")]] thread_local constinit TeamRequest next_team;
thread_local constinit LeagueRequest next_league;

Construct construct_of(int kind) noexcept {
  constexpr int parallel = 1;
  constexpr int taskgroup = 4;
  if (kind == parallel || kind == taskgroup) {
    return kind == parallel ? Construct::region : Construct::task_group;
  }
  return Construct::workshare;
}

/// "file:line: ", if the program was built with that.
std::string prefix_for(const Location* location) {
  std::array<std::string_view, 4> fields;
  std::string_view rest = location != nullptr && location->text != nullptr ? location->text : "";
  for (std::string_view& field : fields) {
    field = rest.substr(0, rest.find(';'));
    rest.remove_prefix(std::min(field.size() + 1, rest.size()));
  }
  const bool is_known = !fields[1].empty() && fields[1] != "unknown";
  return is_known ? std::string(fields[1]) + ":" + std::string(fields[3]) + ": " : "";
}

}  // namespace

// Entries leave out the last arguments if they have no use for them.

HEDDLE_ENTRY void __kmpc_begin() {}
HEDDLE_ENTRY void __kmpc_end() {}
HEDDLE_ENTRY int __kmpc_ok_to_fork() { return 1; }
HEDDLE_ENTRY ThreadId __kmpc_global_thread_num() { return any_thread; }
HEDDLE_ENTRY int __kmpc_global_num_threads() { return Member::current().region.nesting().crowd; }
HEDDLE_ENTRY int __kmpc_bound_thread_num() { return static_cast<int>(Task::current().rank); }
HEDDLE_ENTRY int __kmpc_bound_num_threads() {
  return static_cast<int>(Task::current().team->size());
}
HEDDLE_ENTRY int __kmpc_in_parallel() {
  return Member::current().region.nesting().active_level > 0 ? 1 : 0;
}

HEDDLE_ENTRY void __kmpc_push_num_threads(const Location*, ThreadId, int threads) {
  next_team.threads = threads;
}

HEDDLE_ENTRY void __kmpc_pop_num_threads() {}

HEDDLE_ENTRY void __kmpc_push_proc_bind(const Location*, ThreadId, int binding) {
  const bool is_known = binding >= int(Binding::primary) && binding <= int(Binding::spread);
  constexpr int primary = 5;  // The compiler's number for the newer spelling.
  const Binding other = binding == primary ? Binding::primary : Binding::none;
  next_team.binding = is_known ? static_cast<Binding>(binding) : other;
}

HEDDLE_ENTRY void __kmpc_fork_call(const Location*, int count, Microtask::Function body, ...) {
  std::va_list arguments;
  va_start(arguments, body);
  Microtask microtask(body, count, arguments);
  va_end(arguments);
  next_team.body = body;
  run_parallel(std::exchange(next_team, {}), {Microtask::run, &microtask});
}

HEDDLE_ENTRY void __kmpc_fork_call_if(const Location*, int /*count*/, Microtask::Function body,
                                      int if_clause, void* argument) {
  Microtask microtask(body, argument);
  next_team.body = body;
  next_team.threads = if_clause != 0 ? next_team.threads : 1;
  run_parallel(std::exchange(next_team, {}), {Microtask::run, &microtask});
}

HEDDLE_ENTRY void __kmpc_serialized_parallel() {
  next_team.threads = 1;
  begin_parallel(std::exchange(next_team, {}), {});
}

HEDDLE_ENTRY void __kmpc_end_serialized_parallel() { end_parallel(); }

HEDDLE_ENTRY void __kmpc_push_num_teams(const Location*, ThreadId, int teams, int thread_limit) {
  next_league = {.teams = teams, .thread_limit = thread_limit};
}

HEDDLE_ENTRY void __kmpc_push_num_teams_51(const Location*, ThreadId, int least, int most,
                                           int thread_limit) {
  next_league = {.teams = least > 0 ? least : most, .thread_limit = thread_limit};
}

HEDDLE_ENTRY void __kmpc_fork_teams(const Location*, int count, Microtask::Function body, ...) {
  std::va_list arguments;
  va_start(arguments, body);
  Microtask microtask(body, count, arguments);
  va_end(arguments);
  run_teams(std::exchange(next_league, {}), {Microtask::run, &microtask});
}

/// `target thread_limit(n)`, from the task that runs the region.
HEDDLE_ENTRY void __kmpc_set_thread_limit(const Location*, ThreadId, int limit) {
  if (limit > 0) {
    Task::current().change_controls([&](Controls& controls) { controls.thread_limit = limit; });
  }
}

HEDDLE_ENTRY int __kmpc_get_target_offload() {
  constexpr std::array codes{1, 2, 0};  // By Offload.
  return codes[static_cast<std::size_t>(settings().offload)];
}

HEDDLE_ENTRY void __kmpc_barrier() { Member::current().barrier(); }
HEDDLE_ENTRY int __kmpc_cancel_barrier() { return Member::current().cancellable_barrier() ? 0 : 1; }
HEDDLE_ENTRY void __kmpc_flush() { platform::full_fence(); }

HEDDLE_ENTRY int __kmpc_cancel(const Location*, ThreadId, int kind) {
  return cancel(construct_of(kind)) ? 1 : 0;
}

HEDDLE_ENTRY int __kmpc_cancellationpoint(const Location*, ThreadId, int kind) {
  return is_cancelled(construct_of(kind)) ? 1 : 0;
}

HEDDLE_ENTRY int __kmpc_masked(const Location*, ThreadId, int filter) {
  if (std::cmp_not_equal(Task::current().rank, filter)) {
    return 0;
  }
  trace_share(platform::trace::Share::master);
  return 1;
}

HEDDLE_ENTRY int __kmpc_master() { return __kmpc_masked(nullptr, 0, 0); }
HEDDLE_ENTRY int __kmpc_single() { return Member::current().claim_single() ? 1 : 0; }
HEDDLE_ENTRY void __kmpc_end_masked() { trace_share(platform::trace::Share::nothing); }
HEDDLE_ENTRY void __kmpc_end_master() { __kmpc_end_masked(); }
HEDDLE_ENTRY void __kmpc_end_single() { __kmpc_end_masked(); }
HEDDLE_ENTRY void __kmpc_scope() {}
HEDDLE_ENTRY void __kmpc_end_scope() {}

/// The others wait until the leader calls __kmpc_end_barrier_master.
HEDDLE_ENTRY int __kmpc_barrier_master() {
  __kmpc_barrier();
  if (Task::current().rank != 0) {
    __kmpc_barrier();
  }
  return __kmpc_master();
}

HEDDLE_ENTRY void __kmpc_end_barrier_master() { __kmpc_barrier(); }

HEDDLE_ENTRY int __kmpc_barrier_master_nowait() {
  __kmpc_barrier();
  return __kmpc_master();
}

HEDDLE_ENTRY void __kmpc_copyprivate(const Location*, ThreadId, std::size_t /*bytes*/, void* data,
                                     void (*copy)(void* to, void* from), int is_source) {
  Member& member = Member::current();
  void* source = member.broadcast(is_source != 0 ? data : nullptr);
  if (is_source == 0) {
    copy(data, source);
  }
  member.barrier();
}

HEDDLE_ENTRY void* __kmpc_copyprivate_light(const Location*, ThreadId, void* data) {
  return Member::current().broadcast(data);
}

HEDDLE_ENTRY void __kmpc_critical(const Location*, ThreadId, void* name) { Lock::at(name).lock(); }

HEDDLE_ENTRY void __kmpc_critical_with_hint(const Location*, ThreadId, void* name) {
  Lock::at(name).lock();
}

HEDDLE_ENTRY void __kmpc_end_critical(const Location*, ThreadId, void* name) {
  Lock::at(name).unlock();
}

HEDDLE_ENTRY void __kmpc_error(const Location* location, int severity, const char* message) {
  const std::string line = prefix_for(location) + "error directive encountered" +
                           (message != nullptr ? std::string(": ") + message : "");
  constexpr int warning = 1;
  severity == warning ? platform::warn(line) : stop(line);
}

HEDDLE_ENTRY void* __kmpc_alloc(ThreadId, std::size_t bytes, AllocatorHandle allocator) {
  return allocate(bytes, 1, allocator);
}

HEDDLE_ENTRY void* __kmpc_aligned_alloc(ThreadId, std::size_t alignment, std::size_t bytes,
                                        AllocatorHandle allocator) {
  return allocate(bytes, alignment, allocator);
}

HEDDLE_ENTRY void* __kmpc_calloc(ThreadId, std::size_t count, std::size_t bytes,
                                 AllocatorHandle allocator) {
  return allocate_zeroed(count, bytes, 1, allocator);
}

HEDDLE_ENTRY void* __kmpc_realloc(ThreadId, void* memory, std::size_t bytes,
                                  AllocatorHandle allocator) {
  return reallocate(memory, bytes, allocator);
}

HEDDLE_ENTRY void __kmpc_free(ThreadId, void* memory) { deallocate(memory); }

HEDDLE_ENTRY AllocatorHandle __kmpc_init_allocator(ThreadId, std::uintptr_t /*space*/, int count,
                                                   const AllocatorTrait* traits) {
  return create_allocator({traits, static_cast<std::size_t>(count)});
}

HEDDLE_ENTRY void __kmpc_destroy_allocator(ThreadId, AllocatorHandle allocator) {
  destroy_allocator(allocator);
}

}  // namespace heddle::openmp::llvm
