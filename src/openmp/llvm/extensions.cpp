// The `kmp_*` routines that LLVM's omp.h declares.
#include <malloc.h>
#include <sched.h>

#include <bit>
#include <cstdlib>
#include <string>

#include "openmp/leader.hpp"
#include "openmp/llvm/abi.hpp"
#include "openmp/settings.hpp"
#include "platform/errors.hpp"
#include "sched/roster.hpp"

namespace heddle::openmp::llvm {
namespace {

using std::chrono::milliseconds;

enum Library : int { serial = 1, turnaround = 2, throughput = 3 };

/// What a `kmp_affinity_mask_t` points to.
using Mask = cpu_set_t;

bool is_valid(int cpu, Mask* const* mask) noexcept {
  return cpu >= 0 && cpu < CPU_SETSIZE && mask != nullptr && *mask != nullptr;
}

}  // namespace

HEDDLE_ENTRY std::size_t kmp_get_stacksize_s() {
  return std::max(settings().stack_bytes.load(), sched::least_stack_bytes);
}

HEDDLE_ENTRY int kmp_get_stacksize() {
  return static_cast<int>(std::min<std::size_t>(kmp_get_stacksize_s(), unlimited));
}

HEDDLE_ENTRY void kmp_set_stacksize_s(std::size_t bytes) { settings().stack_bytes = bytes; }

HEDDLE_ENTRY void kmp_set_stacksize(int bytes) {
  kmp_set_stacksize_s(static_cast<std::size_t>(std::max(bytes, 0)));
}

HEDDLE_ENTRY int kmp_get_blocktime() {
  return static_cast<int>(std::chrono::duration_cast<milliseconds>(settings().spin.load()).count());
}

HEDDLE_ENTRY void kmp_set_blocktime(int time) {
  settings().spin = milliseconds(std::max(time, 0));
  Leader::current().disband_idle_teams();
}

HEDDLE_ENTRY int kmp_get_library() {
  return settings().spin.load() >= active_spin ? turnaround : throughput;
}

HEDDLE_ENTRY void kmp_set_library(int library) {
  if (library == serial) {
    Task::current().change_controls([](Controls& controls) { controls.threads = 1; });
  }
  settings().spin = library == turnaround ? active_spin : usual_spin;
  Leader::current().disband_idle_teams();
}

HEDDLE_ENTRY void kmp_set_library_serial() { kmp_set_library(serial); }
HEDDLE_ENTRY void kmp_set_library_turnaround() { kmp_set_library(turnaround); }
HEDDLE_ENTRY void kmp_set_library_throughput() { kmp_set_library(throughput); }

HEDDLE_ENTRY void kmp_set_defaults(const char* text) {
  platform::warn("kmp_set_defaults is ignored; set these in the environment: " + std::string(text));
}

// There are no dispatch buffers, and no warnings but those for malformed settings.
HEDDLE_ENTRY void kmp_set_disp_num_buffers() {}
HEDDLE_ENTRY void kmp_set_warnings_on() {}
HEDDLE_ENTRY void kmp_set_warnings_off() {}

HEDDLE_ENTRY int kmp_get_affinity_max_proc() {
  return static_cast<int>(sysconf(_SC_NPROCESSORS_CONF));
}
HEDDLE_ENTRY void kmp_create_affinity_mask(Mask** mask) { *mask = new Mask{}; }
HEDDLE_ENTRY void kmp_destroy_affinity_mask(Mask** mask) { delete std::exchange(*mask, nullptr); }
HEDDLE_ENTRY int kmp_set_affinity(Mask** mask) { return sched_setaffinity(0, sizeof(Mask), *mask); }
HEDDLE_ENTRY int kmp_get_affinity(Mask** mask) { return sched_getaffinity(0, sizeof(Mask), *mask); }

HEDDLE_ENTRY int kmp_set_affinity_mask_proc(int cpu, Mask** mask) {
  if (!is_valid(cpu, mask)) {
    return -1;
  }
  CPU_SET(static_cast<std::size_t>(cpu), *mask);
  return 0;
}

HEDDLE_ENTRY int kmp_unset_affinity_mask_proc(int cpu, Mask** mask) {
  if (!is_valid(cpu, mask)) {
    return -1;
  }
  CPU_CLR(static_cast<std::size_t>(cpu), *mask);
  return 0;
}

HEDDLE_ENTRY int kmp_get_affinity_mask_proc(int cpu, Mask** mask) {
  return is_valid(cpu, mask) ? CPU_ISSET(static_cast<std::size_t>(cpu), *mask) : -1;
}

HEDDLE_ENTRY void* kmp_malloc(std::size_t bytes) { return std::malloc(bytes); }
HEDDLE_ENTRY void* kmp_calloc(std::size_t count, std::size_t bytes) {
  return std::calloc(count, bytes);
}
HEDDLE_ENTRY void* kmp_realloc(void* memory, std::size_t bytes) {
  return std::realloc(memory, bytes);
}
HEDDLE_ENTRY void kmp_free(void* memory) { std::free(memory); }

HEDDLE_ENTRY void* kmp_aligned_malloc(std::size_t bytes, std::size_t alignment) {
  return std::has_single_bit(alignment) ? memalign(alignment, bytes) : nullptr;
}

HEDDLE_ENTRY int omp_control_tool() {
  constexpr int no_tool = -2;
  return no_tool;
}

// The host has no mapping tables, and no memory that a kernel's threads share.
HEDDLE_ENTRY void ompx_dump_mapping_tables() {}
HEDDLE_ENTRY void* llvm_omp_target_dynamic_shared_alloc() { return nullptr; }

}  // namespace heddle::openmp::llvm
