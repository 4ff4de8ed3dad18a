// Worksharing loops whose chunks the runtime hands out.
#pragma once

#include <atomic>
#include <cstdint>

#include "openmp/controls.hpp"
#include "openmp/iterations.hpp"
#include "sched/shared_range.hpp"

namespace heddle::openmp {

class Member;

struct LoopPlan {
  Iterations iterations;
  Schedule schedule;
  bool is_ordered = false;
};

/// `schedule(runtime)`. The clause's own modifier can only add to that of the setting.
Schedule runtime_schedule(bool is_monotonic) noexcept;

/// What the members of a team share about one loop.
struct SharedLoop {
  enum class Method : std::uint8_t {
    blocks,       // One for each member.
    round_robin,  // Chunks, dealt out in turn.
    counter,      // Chunks, in order, to whoever asks.
    shrinking,    // The same, with a share of what is left.
    splitting,    // Each member has a slice of chunks, which others split when they run out.
  };

  explicit SharedLoop(std::uint32_t members) : range(members) {}
  void prepare(const LoopPlan& given, std::uint32_t members) noexcept;

  LoopPlan plan;
  Method method = Method::blocks;
  std::uint64_t chunks = 0;
  sched::SharedRange range;
  alignas(platform::cache_distance) std::atomic<std::uint64_t> taken{0};
  /// The first iteration that has not left its ordered region.
  alignas(platform::cache_distance) std::atomic<std::uint64_t> turn{0};
};

/// A member's part in the loop that it last began.
class Loop {
 public:
  /// Values of the loop variable. `end` is left out.
  struct Chunk {
    std::uint64_t begin;
    std::uint64_t end;
  };

  explicit Loop(Member& member) noexcept : member_(member) {}

  void begin(const LoopPlan& plan) noexcept;

  /// Gives a chunk if that is quick, but never its first or the loop's last. Otherwise call next().
  [[nodiscard, gnu::always_inline]] bool try_next(Chunk& chunk) noexcept {
    std::uint64_t number = 0;
    if (slice_ == nullptr || !slice_->try_draw(number)) {
      return false;
    }
    chunk.begin = first_ + (number * stride_);
    chunk.end = chunk.begin + stride_;
    return true;
  }

  /// False when the member has no more to do.
  [[nodiscard]] bool next(Chunk& chunk) noexcept;

  [[nodiscard]] std::uint64_t step() const noexcept { return step_; }
  /// Whether next() has just given the loop's last chunk.
  [[nodiscard]] bool is_at_last() const noexcept { return is_at_last_; }

  void begin_ordered() noexcept;
  void end_ordered() noexcept;

 private:
  Span draw() noexcept;
  Span draw_shrinking() noexcept;
  Span draw_from_range() noexcept;
  void pass_turn() noexcept;

  sched::SharedRange::Slice* slice_ = nullptr;
  std::uint64_t first_ = 0;
  std::uint64_t step_ = 0;
  std::uint64_t stride_ = 0;  // A chunk's worth of steps.

  Member& member_;
  SharedLoop* shared_ = nullptr;
  std::uint64_t draws_ = 0;
  bool is_at_last_ = false;
  Span awaits_turn_;  // The chunk in hand, until its ordered regions are over.
  std::uint64_t ordered_regions_ = 0;
};

}  // namespace heddle::openmp
