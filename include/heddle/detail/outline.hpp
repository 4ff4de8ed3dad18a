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
/// Nothing reads an outline at run time. GCC drops the stores too, but Clang makes each of them.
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
        ends_(other->ends_) {
    ::new (other) outline;
  }

  /// For a new scope. No other is the newest any more, so the compiler must forget their outlines.
  [[gnu::always_inline]] void start() noexcept {
    asm volatile("" : : : "memory");
    ends_ = 0;
  }

  /// `before` has room for one more task, which takes `bytes`.
  [[gnu::always_inline]] void follow(const outline& before, runner run,
                                     std::size_t bytes) noexcept {
    const int index = before.count();
    first_ = index == 0 ? run : before.first_;
    if (index >= 1) {
      second_ = index == 1 ? run : before.second_;
    }
    if (index >= 2) {
      third_ = index == 2 ? run : before.third_;
    }
    if (index == 3) {
      fourth_ = run;
    }
    ends_ = before.ends_ | static_cast<std::uint32_t>((before.bytes() + bytes) << (8 * index));
  }

  /// The tasks have been waited for.
  [[gnu::always_inline]] void finish() noexcept { ends_ = finished; }

  [[nodiscard, gnu::always_inline]] bool lists_the_tasks() const noexcept {
    return __builtin_constant_p(ends_) != 0 && ends_ != finished;
  }
  [[nodiscard, gnu::always_inline]] bool is_finished() const noexcept {
    return __builtin_constant_p(ends_) != 0 && ends_ == finished;
  }
  [[nodiscard, gnu::always_inline]] bool has_room(std::size_t more) const noexcept {
    return lists_the_tasks() && __builtin_constant_p(more) != 0 &&
           bytes() + more <= task_log::inline_bytes;
  }
  [[nodiscard, gnu::always_inline]] std::size_t bytes() const noexcept { return start_of(count()); }

  /// As task_log::try_run_inline(), with no loop.
  [[nodiscard, gnu::always_inline]] bool try_run(task_log& log) const noexcept {
    return try_run(log, 0, first_) && try_run(log, 1, second_) && try_run(log, 2, third_) &&
           try_run(log, 3, fourth_);
  }

 private:
  static constexpr std::uint32_t finished = 1;  // No record ends there.
  static_assert(task_log::inline_bytes == 4 * smallest_record && task_log::inline_bytes < 256);

  [[nodiscard, gnu::always_inline]] int count() const noexcept {
    return int{ends_ > 0} + int{ends_ > 0xffU} + int{ends_ > 0xffffU} + int{ends_ > 0xffffffU};
  }

  [[nodiscard, gnu::always_inline]] std::size_t start_of(int index) const noexcept {
    return ((std::uint64_t{ends_} << 8U) >> (8 * index)) & 0xffU;
  }

  [[gnu::always_inline]] bool try_run(task_log& log, int index, runner run) const noexcept {
    if (index >= count()) {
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
};

}  // namespace heddle::detail
