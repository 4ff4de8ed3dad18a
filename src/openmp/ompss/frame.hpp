// A running OmpSs task, or a thread outside any.
#pragma once

#include <heddle/detail/ompss.h>

#include <span>
#include <string>

#include "openmp/task.hpp"

namespace heddle::openmp::ompss {

class Frame;
extern __thread Frame* newest_frame __attribute__((tls_model("initial-exec")));

/// Where a base is for the running task.
struct Place {
  void* pointer;  // Null if it has not moved, or is in a buffer.
  void* buffer;   // A cl_mem.
  long offset;    // In bytes, from the start of the buffer. It may be negative.
};

/// What only a task with details has.
struct Setting {
  std::span<const Place> places;  // By base, from 1.
  int implementation = 0;
  std::string failure{};  // Generated code cannot take an exception.
};

/// Ends the program with heddle_message() unless `code` is HEDDLE_OK.
void require(int code, const heddle_ompss_site* site = nullptr) noexcept;

class Frame {
 public:
  /// For a task that the engine has just begun.
  [[gnu::always_inline]] explicit Frame(bool final) noexcept
      : Frame(detail::this_thread.top.get(), final, true) {}

  /// `opener` is the engine's frame of the running task.
  // NOLINTNEXTLINE(*-member-init): the scope begins with the first child.
  [[gnu::always_inline]] Frame(const detail::frame* opener, bool final, bool seated) noexcept
      : is_final(final),
        has_seat(seated),
        outer_(std::exchange(newest_frame, this)),
        opener_(opener),
        openmp_task_(running_task) {}

  /// Joins the children.
  [[gnu::always_inline]] ~Frame() {
    if (is_open_) {
      require(heddle_end(&scope_));
    }
    newest_frame = outer_;
  }

  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;

  /// The frame of the caller's own task. Null if that is some other API's, or a team's.
  [[nodiscard]] static Frame* current() noexcept;
  /// The same, but a thread outside any task gets one, which lasts as long as the thread.
  [[nodiscard]] static Frame* current_or_first() noexcept;

  [[nodiscard]] bool is_open() const noexcept { return is_open_; }
  [[nodiscard]] heddle_scope* scope() noexcept {
    if (!std::exchange(is_open_, true)) {
      heddle_begin(&scope_);
    }
    return &scope_;
  }

  /// Whether no OpenMP region or task has begun since this frame did.
  [[nodiscard]] bool is_innermost() const noexcept;

  const bool is_final;  // Its children run at once.
  const bool has_seat;  // Its thread's number is the worker's, and not its rank in a team.
  Setting* setting = nullptr;

 private:
  bool is_open_ = false;
  Frame* const outer_;
  const detail::frame* const opener_;
  const Task* const openmp_task_;
  heddle_scope scope_;
};

[[nodiscard]] bool is_in_region() noexcept;
/// Whether the caller runs a team's code, outside any OmpSs task or frame.
[[nodiscard]] bool is_team_code() noexcept;

}  // namespace heddle::openmp::ompss
