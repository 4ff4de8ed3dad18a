// A team as OpenMP sees it. It runs one region after another, for as long as its size suits.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "openmp/doacross.hpp"
#include "openmp/lock.hpp"
#include "openmp/loop.hpp"
#include "openmp/places.hpp"
#include "openmp/task.hpp"
#include "openmp/workshare.hpp"
#include "sched/observation.hpp"
#include "sched/team.hpp"

namespace heddle::openmp {

class Region;

/// An initial thread with all the teams under it: the specification's "contention group". In a
/// `teams` construct there is one for each team.
struct Origin {
  int team_number = 0;
  int team_count = 1;
  std::atomic<int> threads{1};  // Counted only under a thread limit.
};

/// Where a region stands among the others.
struct Nesting {
  Origin* origin = nullptr;
  const Member* parent = nullptr;  // The thread that began it. Null at level 0.
  int level = 0;
  int active_level = 0;
  int crowd = 1;                // The product of its size and those of all the teams around it.
  bool in_engine_task = false;  // A task of the C++ API encloses it.
  Binding binding = Binding::none;
  Binding inner_binding = Binding::none;  // For the regions inside it that have no clause.
  Position leader;

  bool operator==(const Nesting&) const = default;
};

/// One thread of a team. Only that thread changes it.
class alignas(platform::cache_distance) Member {
 public:
  Member(Region& its_region, std::uint32_t its_rank) noexcept;

  static Member& current() noexcept { return Task::current().member; }

  void barrier() noexcept;
  /// One that is a cancellation point. False if the region is cancelled.
  [[nodiscard]] bool cancellable_barrier() noexcept;
  /// Whether this member runs the `single` that it has come to.
  [[nodiscard]] bool claim_single() noexcept;
  /// Every member gets the pointer that one of them gives; the others give null. It is a barrier.
  void* broadcast(void* given) noexcept;

  Workshare& enter_workshare(const auto& prepare) noexcept;
  /// Every member gets the `shared_ptr` that the first of them to come has made.
  auto share(const auto& make) noexcept {
    using Object = typename decltype(make())::element_type;
    const auto prepare = [&](Workshare& fresh) { fresh.object = make(); };
    return std::static_pointer_cast<Object>(enter_workshare(prepare).object);
  }

  /// `cancel for` and `cancel sections`, which last until the construct's barrier.
  void cancel_workshare() noexcept;
  [[nodiscard]] bool workshare_is_cancelled() const noexcept;

  Region& region;
  const std::uint32_t rank;
  Loop loop{*this};
  Position position;
  std::shared_ptr<Doacross> doacross;
  std::shared_ptr<void> scratch;  // Memory that GCC's code asks for with a construct.
  Task task;                      // Its implicit one.

 private:
  friend class Region;

  Task* outer_task_ = nullptr;
  Workshare* workshare_;
  std::uint64_t singles_ = 0;
};

class Region final : public sched::Team {
 public:
  Region(std::span<sched::Worker* const> workers, platform::Patience patience);

  /// The leader, before each region. It writes only what has changed, so that the members' cached
  /// copies stay valid.
  void prepare(const Nesting& nesting, const Controls& controls) noexcept;
  /// Makes a team of one the calling thread's level 0, which never ends.
  Task& become_initial() noexcept;

  void enter(std::uint32_t rank) noexcept;
  /// Includes the region's last barrier.
  void leave(std::uint32_t rank) noexcept;

  [[nodiscard]] const Nesting& nesting() const noexcept { return nesting_; }

  /// For waits that run no tasks. It gives up if the region is cancelled.
  void poll_until(const auto& condition) const noexcept {
    const auto is_over = [&] { return condition() || is_cancelled(); };
    if (!platform::spin_briefly(patience(), is_over)) {
      const sched::Blocked blocked(sched::Reason::turn, this);
      platform::poll_until(patience(), is_over);
    }
  }

  /// For members that fold their copies into a shared variable.
  alignas(platform::cache_distance) Lock reduction_lock;

 private:
  friend class Member;

  void run(std::uint32_t rank, Job job) noexcept override;
  void take_place(Member& member) noexcept;

  alignas(platform::cache_distance) const Task::Mode first_mode_;
  const bool minds_places_;
  Nesting nesting_;
  TaskGroup root_{nullptr, {}};
  std::vector<std::unique_ptr<Member>> members_;
  std::atomic<std::uint64_t> cancelled_before_barrier_{0};  // That barrier's number, from 1.

  alignas(platform::cache_distance) Workshares workshares_;
  alignas(platform::cache_distance) std::atomic<std::uint64_t> singles_{0};
  void* broadcast_ = nullptr;  // Published by a barrier.
};

Workshare& Member::enter_workshare(const auto& prepare) noexcept {
  workshare_ = &region.workshares_.advance(*workshare_, region.patience(), prepare);
  return *workshare_;
}

/// Tells a trace what the calling member is doing from now on.
inline void trace_share(platform::trace::Share share, std::uint64_t iterations = 0) noexcept {
  sched::trace(sched::Event::share, share, iterations);
}

/// Gives the calling thread a worker.
void join_pool() noexcept;

}  // namespace heddle::openmp
