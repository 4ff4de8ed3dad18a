// What the optimiser knows of a scope's tasks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <heddle/detail/task_log.hpp>
#include <new>

namespace heddle::detail {

/// Most recursive code opens a scope, spawns a few tasks and waits, with no call in between. The
/// compiler could then drop the checks and call the tasks directly, but each step of the steal
/// protocol makes it forget the log. So each operation of `scope` ends by writing an outline of the
/// log, and the next one starts by taking it.
///
/// An outline is believed only if it reaches its reader as constants. That proves that nothing has
/// happened meanwhile, so the log is the newest frame and has just these tasks, in its own buffer.
/// Nothing reads an outline at run time, and GCC drops the stores too.
///
/// It has no array, and is never copied whole: GCC would then see through it too late to inline.
class outline {
 public:
  using runner = void (*)(record& task);

  // NOLINTNEXTLINE(*-member-init,*-use-equals-default): unknown, at no cost.
  outline() noexcept {}

  /// Takes `other`, and leaves it unknown.
  [[gnu::always_inline]] explicit outline(outline* other) noexcept
      : first_(other->first_),
        second_(other->second_),
        third_(other->third_),
        fourth_(other->fourth_),
        ends_(other->ends_),
        count_(other->count_) {
    ::new (other) outline;
  }

  /// For a new scope. No other is the newest any more, so the compiler must forget their outlines.
  [[gnu::always_inline]] void start() noexcept {
    asm volatile("" : : : "memory");
    first_ = second_ = third_ = fourth_ = nullptr;
    ends_ = 0;
    count_ = 0;
  }

  /// `before` has room for one more task, which takes `bytes`.
  [[gnu::always_inline]] void follow(const outline& before, runner run,
                                     std::size_t bytes) noexcept {
    const int index = before.count_;
    first_ = index == 0 ? run : before.first_;
    second_ = index == 1 ? run : before.second_;
    third_ = index == 2 ? run : before.third_;
    fourth_ = index == 3 ? run : before.fourth_;
    ends_ = before.ends_ | static_cast<std::uint32_t>((before.bytes() + bytes) << (8 * index));
    count_ = index + 1;
  }

  /// The tasks have been waited for.
  [[gnu::always_inline]] void finish() noexcept { count_ = finished; }

  [[nodiscard, gnu::always_inline]] bool lists_the_tasks() const noexcept {
    return __builtin_constant_p(count_) != 0 && count_ != finished;
  }
  [[nodiscard, gnu::always_inline]] bool is_finished() const noexcept {
    return __builtin_constant_p(count_) != 0 && count_ == finished;
  }
  [[nodiscard, gnu::always_inline]] bool has_room(std::size_t more) const noexcept {
    return lists_the_tasks() && __builtin_constant_p(more) != 0 &&
           bytes() + more <= task_log::inline_bytes;
  }
  [[nodiscard, gnu::always_inline]] std::size_t bytes() const noexcept { return start_of(count_); }

  /// As task_log::try_run_inline(), with no loop.
  [[nodiscard, gnu::always_inline]] bool try_run(task_log& log) const noexcept {
    return try_run(log, 0, first_) && try_run(log, 1, second_) && try_run(log, 2, third_) &&
           try_run(log, 3, fourth_);
  }

 private:
  static constexpr int finished = -1;
  static_assert(task_log::inline_bytes == 4 * smallest_record && task_log::inline_bytes < 256);

  [[nodiscard, gnu::always_inline]] std::size_t start_of(int index) const noexcept {
    return ((std::uint64_t{ends_} << 8U) >> (8 * index)) & 0xffU;
  }

  [[gnu::always_inline]] bool try_run(task_log& log, int index, runner run) const noexcept {
    if (index >= count_) {
      return true;
    }
    if (log.disturbed()) [[unlikely]] {
      return false;
    }
    bool has_returned = true;
    try {
      run(*reinterpret_cast<record*>(log.buffer + start_of(index)));
    } catch (...) {
      task_threw();
      has_returned = false;
    }
    log.head.advance(start_of(index + 1) - start_of(index));
    return has_returned;
  }

  runner first_, second_, third_, fourth_;
  std::uint32_t ends_;  // A byte for each task: where in the buffer its record ends.
  int count_;
};

}  // namespace heddle::detail
