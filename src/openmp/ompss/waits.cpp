// `taskwait`, the start and end of `main`, and what a task knows of its thread.
#include <dlfcn.h>

#include <algorithm>

#include "openmp/entry.hpp"
#include "openmp/ompss/details.hpp"
#include "openmp/ompss/frame.hpp"
#include "openmp/ompss/sites.hpp"
#include "openmp/region.hpp"
#include "sched/frames.hpp"
#include "sched/worker.hpp"

namespace heddle::openmp::ompss {
namespace {

/// Null if the caller has no children to wait for.
heddle_scope* open_scope() noexcept {
  if (newest_frame == nullptr || !newest_frame->is_open()) {
    return nullptr;
  }
  Frame* const frame = Frame::current();
  return frame != nullptr ? frame->scope() : nullptr;
}

int worker_count() noexcept {
  const int count = heddle_worker_count();
  require(std::min(count, 0));
  return count;
}

bool counts_in_team() noexcept {
  const bool is_in_frame = newest_frame != nullptr && newest_frame->is_innermost();
  return is_in_region() && !(is_in_frame && newest_frame->has_seat);
}

}  // namespace

HEDDLE_ENTRY void heddle_ompss_taskwait() {
  if (heddle_scope* scope = open_scope()) {
    require(heddle_wait(scope));
  }
}

HEDDLE_ENTRY void heddle_ompss_taskwait_noflush() {
  if (heddle_scope* scope = open_scope()) {
    require(heddle_wait_noflush(scope));
  }
}

HEDDLE_ENTRY void heddle_ompss_taskwait_on(heddle_ompss_task* task) {
  const std::unique_ptr<Details> details = Details::take(*task);
  if (heddle_scope* scope = open_scope()) {
    require(heddle_wait_on(scope, details->data().data(), details->data().size()));
  }
}

HEDDLE_ENTRY void heddle_ompss_taskwait_at_end(const void* /*unused*/) { heddle_ompss_taskwait(); }

HEDDLE_ENTRY int heddle_ompss_start() {
  if (dlsym(RTLD_DEFAULT, "MPI_Init") == nullptr) {
    require(heddle_use_cluster());
    if (heddle_node_count() > 1) {
      warn_of_tasks_that_stay();
    }
  }
  return 0;
}

HEDDLE_ENTRY void* heddle_ompss_enter_team() {
  return is_team_code() ? new Frame(sched::running_frame(), false, false) : nullptr;
}

HEDDLE_ENTRY void heddle_ompss_leave_team(void* const* frame) {
  heddle_ompss_taskwait();
  delete static_cast<Frame*>(*frame);
}

HEDDLE_ENTRY int heddle_ompss_thread() {
  if (counts_in_team()) {
    return static_cast<int>(running_task->rank);
  }
  const sched::Worker* const worker = detail::this_thread.worker;
  return worker != nullptr ? static_cast<int>(worker->seat()) : 0;
}

HEDDLE_ENTRY int heddle_ompss_threads() {
  return counts_in_team() ? static_cast<int>(running_task->team->size()) : worker_count();
}

HEDDLE_ENTRY int heddle_ompss_most_threads() {
  return std::max(Task::current().controls().threads, worker_count());
}

}  // namespace heddle::openmp::ompss
