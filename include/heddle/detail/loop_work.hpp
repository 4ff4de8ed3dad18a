// Loops as splittable work. Steps are numbered from zero, whatever the loop's bounds.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <heddle/adaptive.hpp>
#include <optional>
#include <utility>

namespace heddle::detail {

/// The steps that `parallel_for` runs as one vectorised loop.
inline constexpr std::uint64_t strip_length = 64;

/// How many workers a loop is cut for. An observed run cuts loops even with one, to see inside
/// them.
[[nodiscard]] HEDDLE_API std::uint64_t loop_width();

/// Sets `since` to now. True if the time between would not have repaid a steal.
[[nodiscard]] HEDDLE_API bool lap_was_brief(std::int64_t& since) noexcept;

/// Runs a range of steps through `Steps`, which offers:
///   run(range, others)  does a prefix of the range, one step at least, and returns where it ended
///   fresh()             makes the `Steps` for a part that is split off; may overlap run()
///   join(later)         takes in the `Steps` of the range that follows
///
/// Pieces start at one step and grow, so that a few slow steps spread at once and many quick ones
/// cost nothing. They stay a small share of what is left, until that is too brief to be worth
/// sharing. If a worker starves even so, the rest of the piece is handed back.
template <class Steps>
class loop_work {
 public:
  loop_work(step_range range, Steps steps, std::uint64_t workers)
      : left_(range), done_until_(range.begin), workers_(workers), steps_(std::move(steps)) {}

  std::optional<step_range> take() noexcept {
    if (done_until_ != left_.begin) {
      left_.begin = done_until_;
      piece_ = brief_ = 0;
    }
    const std::uint64_t left = left_.end - left_.begin;
    if (left == 0) {
      return std::nullopt;
    }
    piece_ = workers_ == 1 ? left : next_length(left);
    left_.begin = piece_ == left ? left_.end : cut_near(left_.begin + piece_, piece_);
    return step_range{.begin = done_until_, .end = left_.begin};
  }

  void run(step_range piece, demand others) { done_until_ = steps_.run(piece, others); }

  std::optional<loop_work> split(std::size_t thieves) {
    const std::uint64_t left = left_.end - left_.begin;
    if (left <= brief_) {
      return std::nullopt;
    }
    const std::uint64_t given = std::max<std::uint64_t>(left / (thieves + 1), 1);
    const step_range part{.begin = cut_near(left_.end - given, given), .end = left_.end};
    left_.end = part.begin;
    return loop_work(part, steps_.fresh(), workers_);
  }

  void join(loop_work&& later) { steps_.join(std::move(later).steps_); }

  Steps& steps() noexcept { return steps_; }

 private:
  static constexpr std::uint64_t growth = 8;
  /// Pieces shrink towards the end, but no further than this: each costs a lock.
  static constexpr std::uint64_t shortest_after_growing = 63;

  std::uint64_t next_length(std::uint64_t left) noexcept {
    const std::uint64_t share = left / (2 * workers_);
    if (brief_ == 0 && piece_ > 4 * strip_length && lap_was_brief(lap_start_) && share < piece_) {
      brief_ = piece_;
    }
    // The last steps stay apart, since they may be slow, and a strip cannot be handed back.
    if (brief_ != 0 && left > shortest_after_growing) {
      return std::min(brief_, left - shortest_after_growing);
    }
    const std::uint64_t grown = piece_ > share / growth ? share : piece_ * growth;
    const std::uint64_t least = std::clamp<std::uint64_t>(piece_, 1, shortest_after_growing);
    return brief_ != 0 ? left : std::min(std::max(grown, least), left);
  }

  /// Long runs start at a round step, so that vectors keep the alignment that they have at step 0.
  static std::uint64_t cut_near(std::uint64_t step, std::uint64_t length) noexcept {
    return length < 4 * strip_length ? step : step - (step % strip_length);
  }

  step_range left_;           // Not yet reserved. Shared with split().
  std::uint64_t done_until_;  // The owner's alone.
  std::uint64_t piece_ = 0;
  std::uint64_t brief_ = 0;  // So many steps have proved too brief to give away.
  std::int64_t lap_start_ = 0;
  std::uint64_t workers_;
  Steps steps_;
};

template <class Steps>
[[gnu::always_inline]] inline Steps run_loop(std::uint64_t count, Steps steps) {
  loop_work<Steps> work({.begin = 0, .end = count}, std::move(steps), loop_width());
  heddle::run_adaptive(work);
  return std::move(work.steps());
}

}  // namespace heddle::detail
