#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "openmp/loop.hpp"
#include "platform/polling.hpp"

namespace heddle::openmp {

/// What a team shares about one construct.
struct Workshare {
  explicit Workshare(std::uint32_t members) : loop(members) {}

  std::atomic<Workshare*> next{nullptr};
  std::atomic<bool> next_is_claimed{false};
  std::atomic<std::uint32_t> departures{0};
  std::shared_ptr<void> object;
  SharedLoop loop;
};

/// A team's constructs, as a list in the order that every member meets them. With `nowait`, members
/// can be any distance apart. The first to come to a construct prepares it.
class Workshares {
 public:
  explicit Workshares(std::uint32_t members) : members_(members) { all_.emplace_back(members); }

  /// Where every member starts.
  [[nodiscard]] Workshare& origin() noexcept { return all_.front(); }

  Workshare& advance(Workshare& last, platform::Patience patience, const auto& prepare) noexcept {
    Workshare* next = last.next.load(std::memory_order_acquire);
    if (next == nullptr && !last.next_is_claimed.exchange(true, std::memory_order_relaxed)) {
      next = &take();
      prepare(*next);
      last.next.store(next, std::memory_order_release);
    }
    if (next == nullptr) {
      platform::poll_until(patience, [&] {
        next = last.next.load(std::memory_order_acquire);
        return next != nullptr;
      });
    }
    depart(last);
    return *next;
  }

 private:
  Workshare& take() noexcept;
  void depart(Workshare& left) noexcept;

  const std::uint32_t members_;
  platform::SpinLock lock_;
  std::deque<Workshare> all_;
  std::vector<Workshare*> spares_;
};

}  // namespace heddle::openmp
