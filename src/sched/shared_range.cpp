#include "sched/shared_range.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "platform/fence.hpp"
#include "platform/polling.hpp"
#include "sched/pool.hpp"

namespace heddle::sched {
namespace {

/// An owner that takes longer to reach its lock is in a long step. Then `membarrier` is quicker.
constexpr platform::Patience time_to_reach_lock{.spin = std::chrono::microseconds(2)};

}  // namespace

std::uint64_t SharedRange::Slice::left() const noexcept {
  const std::uint64_t end = end_.load(std::memory_order_relaxed);
  return end - std::min(next_.load(std::memory_order_relaxed), end);
}

void SharedRange::reset(std::uint64_t count, bool shrinking) noexcept {
  shrinking_ = shrinking;
  std::uint64_t begin = 0;
  std::uint64_t members_left = slices_.size();
  for (Slice& slice : slices_) {
    slice.next_.store(begin, std::memory_order_relaxed);
    begin += (count - begin) / members_left--;
    slice.end_.store(begin, std::memory_order_relaxed);
    slice.limit_.store(0, std::memory_order_relaxed);
    slice.at_lock_.store(false, std::memory_order_relaxed);
    slice.missed_ = false;
  }
}

std::optional<SharedRange::Steps> SharedRange::draw(std::uint32_t rank) noexcept {
  Slice& own = slices_[rank];
  if (std::exchange(own.missed_, false)) {
    own.next_.store(own.next_.load(std::memory_order_relaxed) - 1, std::memory_order_relaxed);
  }
  own.at_lock_.store(true, std::memory_order_release);  // Pairs with split().
  std::optional<Steps> drawn = draw_own(own);
  while (!drawn) {
    Slice* victim = largest();
    if (victim == nullptr) {
      return std::nullopt;
    }
    const Steps part = split(*victim);
    {
      const std::lock_guard guard(own.lock_);
      own.next_.store(part.begin, std::memory_order_relaxed);
      own.end_.store(part.end, std::memory_order_relaxed);
    }
    drawn = draw_own(own);
  }
  return drawn;
}

std::optional<SharedRange::Steps> SharedRange::draw_own(Slice& own) const noexcept {
  const std::lock_guard guard(own.lock_);
  const std::uint64_t left = own.left();
  const bool has_fast_path = !shrinking_ && Worker::current().pool().has_process_fence();
  own.limit_.store(has_fast_path && left > 0 ? own.end_.load(std::memory_order_relaxed) : 0,
                   std::memory_order_relaxed);
  if (left == 0) {
    return std::nullopt;
  }
  const std::uint64_t begin = own.next_.load(std::memory_order_relaxed);
  const std::uint64_t end = begin + (shrinking_ ? (left + 1) / 2 : 1);
  own.next_.store(end, std::memory_order_relaxed);
  own.at_lock_.store(false, std::memory_order_relaxed);
  return Steps{.begin = begin, .end = end};
}

SharedRange::Slice* SharedRange::largest() noexcept {
  Slice& slice = *std::ranges::max_element(slices_, {}, &Slice::left);
  return slice.left() > 0 ? &slice : nullptr;
}

/// Takes the later half, which may be empty.
SharedRange::Steps SharedRange::split(Slice& victim) noexcept {
  const std::lock_guard guard(victim.lock_);
  const bool had_fast_path = victim.limit_.load(std::memory_order_relaxed) != 0;
  if (had_fast_path) {
    victim.limit_.store(0, std::memory_order_relaxed);
    const auto is_at_lock = [&] { return victim.at_lock_.load(std::memory_order_acquire); };
    if (!platform::spin_until(time_to_reach_lock, is_at_lock)) {
      platform::process_fence();
    }
  }
  const std::uint64_t end = victim.end_.load(std::memory_order_relaxed);
  const std::uint64_t begin = end - ((victim.left() + 1) / 2);
  victim.end_.store(begin, std::memory_order_relaxed);
  return {.begin = begin, .end = end};
}

}  // namespace heddle::sched
