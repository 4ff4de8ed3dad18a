// Regions, barriers, `single`, `critical`, cancellation, and the smaller directives.
#include <cstdio>
#include <string>

#include "openmp/allocators.hpp"
#include "openmp/cancellation.hpp"
#include "openmp/gcc/abi.hpp"
#include "openmp/lock.hpp"
#include "platform/errors.hpp"

namespace heddle::openmp::gcc {
namespace {

alignas(platform::cache_distance) constinit Lock unnamed_critical;

Construct construct_of(int which) noexcept {
  constexpr int parallel = 1;
  constexpr int taskgroup = 8;
  if (which == parallel || which == taskgroup) {
    return which == parallel ? Construct::region : Construct::task_group;
  }
  return Construct::workshare;
}

/// The length is -1 for a C string. Programs' tests look for these very words.
void report_directive(const char* severity, const char* message, std::size_t length) {
  std::string line = std::string("\nlibgomp: ") + severity + "error directive encountered";
  if (message != nullptr) {
    line += ": ";
    line +=
        length == std::string::npos ? std::string_view(message) : std::string_view(message, length);
  }
  line += '\n';
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace

HEDDLE_ENTRY void GOMP_parallel(Body body, void* data, unsigned threads, unsigned flags) {
  run_parallel(team_request(threads, flags), {body, data});
}

HEDDLE_ENTRY void GOMP_parallel_start(Body body, void* data, unsigned threads) {
  begin_parallel(team_request(threads, 0), {body, data});
}

HEDDLE_ENTRY void GOMP_parallel_end() { end_parallel(); }

HEDDLE_ENTRY void GOMP_barrier() { Member::current().barrier(); }

HEDDLE_ENTRY bool GOMP_barrier_cancel() { return !Member::current().cancellable_barrier(); }

HEDDLE_ENTRY bool GOMP_cancellation_point(int which) { return is_cancelled(construct_of(which)); }

HEDDLE_ENTRY bool GOMP_cancel(int which, bool if_clause) {
  return if_clause ? cancel(construct_of(which)) : is_cancelled(construct_of(which));
}

HEDDLE_ENTRY bool GOMP_single_start() { return Member::current().claim_single(); }

HEDDLE_ENTRY void* GOMP_single_copy_start() {
  Member& member = Member::current();
  return member.claim_single() ? nullptr : member.broadcast(nullptr);
}

HEDDLE_ENTRY void GOMP_single_copy_end(void* data) { Member::current().broadcast(data); }

HEDDLE_ENTRY void GOMP_critical_start() { unnamed_critical.lock(); }
HEDDLE_ENTRY void GOMP_critical_end() { unnamed_critical.unlock(); }
HEDDLE_ENTRY void GOMP_critical_name_start(void** name) {
  Lock::at(static_cast<void*>(name)).lock();
}
HEDDLE_ENTRY void GOMP_critical_name_end(void** name) {
  Lock::at(static_cast<void*>(name)).unlock();
}
HEDDLE_ENTRY void GOMP_atomic_start() { atomic_lock.lock(); }
HEDDLE_ENTRY void GOMP_atomic_end() { atomic_lock.unlock(); }

HEDDLE_ENTRY void GOMP_warning(const char* message, std::size_t length) {
  report_directive("", message, length);
}

HEDDLE_ENTRY void GOMP_error(const char* message, std::size_t length) {
  report_directive("fatal error: ", message, length);
  platform::exit_with_failure();
}

HEDDLE_ENTRY void* GOMP_alloc(std::size_t alignment, std::size_t bytes, AllocatorHandle allocator) {
  void* memory = allocate(bytes, alignment, allocator);
  if (memory == nullptr && bytes > 0) {
    stop("an allocate clause cannot get " + std::to_string(bytes) + " bytes");
  }
  return memory;
}

HEDDLE_ENTRY void GOMP_free(void* memory, AllocatorHandle /*allocator*/) { deallocate(memory); }

}  // namespace heddle::openmp::gcc
