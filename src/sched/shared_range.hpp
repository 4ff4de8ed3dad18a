#pragma once

#include <atomic>
#include <cstdint>
#include <heddle/detail/config.hpp>
#include <optional>
#include <vector>

#include "platform/spin_lock.hpp"

namespace heddle::sched {

/// Steps that a team's members draw one call at a time, in no set order. It is the adaptive loop
/// for code that pulls its own work: each member has a slice, and one that runs out splits the
/// largest that is left. team.md explains the protocol.
class HEDDLE_API SharedRange {
 public:
  struct Steps {
    std::uint64_t begin;
    std::uint64_t end;
  };

  class alignas(platform::cache_distance) Slice {
   public:
    /// The owner's fast path, with no fence or atomic update. After a miss it must call draw().
    [[nodiscard, gnu::always_inline]] bool try_draw(std::uint64_t& step) noexcept {
      step = next_.load(std::memory_order_relaxed);
      next_.store(step + 1, std::memory_order_relaxed);
      detail::protocol_step();
      std::atomic_signal_fence(std::memory_order_seq_cst);  // A thief's membarrier does the rest.
      if (step < limit_.load(std::memory_order_relaxed)) [[likely]] {
        return true;
      }
      missed_ = true;
      return false;
    }

   private:
    friend class SharedRange;

    [[nodiscard]] std::uint64_t left() const noexcept;

    std::atomic<std::uint64_t> next_{0};   // Written by the owner.
    std::atomic<std::uint64_t> limit_{0};  // `end_`, or zero to send the owner to the lock.
    std::atomic<std::uint64_t> end_{0};    // These two change under the lock.
    std::atomic<bool> at_lock_{false};     // The owner is off its fast path, and `next_` is exact.
    bool missed_ = false;                  // The owner's. `next_` is one too far.
    platform::SpinLock lock_;
  };

  explicit SharedRange(std::uint32_t members) : slices_(members) {}

  /// Before any member draws. With `shrinking`, each draw is half of what is left of the slice.
  void reset(std::uint64_t count, bool shrinking) noexcept;

  [[nodiscard]] Slice& slice(std::uint32_t rank) noexcept { return slices_[rank]; }

  /// Empty when every step has been drawn.
  std::optional<Steps> draw(std::uint32_t rank) noexcept;

 private:
  std::optional<Steps> draw_own(Slice& own) const noexcept;
  Slice* largest() noexcept;
  static Steps split(Slice& victim) noexcept;

  std::vector<Slice> slices_;
  bool shrinking_ = false;
};

}  // namespace heddle::sched
