#include "openmp/ompss/frame.hpp"

#include <cstdio>
#include <memory>

#include "openmp/region.hpp"
#include "platform/errors.hpp"
#include "sched/frames.hpp"

namespace heddle::openmp::ompss {
namespace {

/// OpenMP makes a thread's initial task when it first needs one, which changes nothing here.
bool is_outside_openmp() noexcept {
  return running_task == nullptr || (running_task->outer == nullptr && !is_in_region());
}

/// `exit` may be called inside a task, which cannot wait for itself. The frame then stays open.
struct FirstFrameEnder {
  void operator()(Frame* frame) const noexcept {
    if (Frame::current() == frame) {
      delete frame;
    }
  }
};

}  // namespace

__thread Frame* newest_frame = nullptr;

void require(int code, const heddle_ompss_site* site) noexcept {
  if (code != HEDDLE_OK) {
    std::fprintf(stderr, "%s%s%s\n", site != nullptr ? site->place : "",
                 site != nullptr ? ": " : "", heddle_message());
    platform::exit_with_failure();
  }
}

bool Frame::is_innermost() const noexcept {
  return openmp_task_ == running_task || is_outside_openmp();
}

Frame* Frame::current() noexcept {
  Frame* const frame = newest_frame;
  const bool is_own =
      frame != nullptr && frame->opener_ == sched::running_frame() && frame->is_innermost();
  return is_own ? frame : nullptr;
}

Frame* Frame::current_or_first() noexcept {
  thread_local constinit bool has_had_first = false;
  if (newest_frame == nullptr && !has_had_first && sched::running_frame() == nullptr &&
      is_outside_openmp()) {
    has_had_first = true;
    thread_local const std::unique_ptr<Frame, FirstFrameEnder> first(
        new Frame(nullptr, false, true));
  }
  return current();
}

bool is_in_region() noexcept {
  return running_task != nullptr && running_task->member.region.nesting().level > 0;
}

bool is_team_code() noexcept {
  const bool is_in_frame = newest_frame != nullptr && newest_frame->is_innermost();
  return is_in_region() && !is_in_frame;
}

}  // namespace heddle::openmp::ompss
