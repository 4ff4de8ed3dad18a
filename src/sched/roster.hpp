// Where teams get their threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <heddle/detail/config.hpp>
#include <vector>

#include "platform/settings.hpp"

namespace heddle::sched {

class Worker;

/// Tasks nest as deeply on a worker as on the main thread, even where the default is small.
inline constexpr std::size_t least_stack_bytes = std::size_t{16} << 20U;

/// Gives the calling thread a worker, without starting the pool's threads. Throws `heddle::error`
/// for a bad setting, as does planned_workers().
HEDDLE_API void join_pool_for_teams();

/// The pool's size, whether or not it has started.
HEDDLE_API std::uint32_t planned_workers();

/// The settings with those from code, for a front end in another library.
HEDDLE_API platform::Settings planned_settings();

/// Ends the pool's threads that are free and in no roster, and with them their thread-local data.
/// Throws `heddle::error` if the pool needs new ones and cannot create them.
HEDDLE_API void end_free_threads();

/// One leader's source of members, from the pool if it has free threads, and otherwise new.
class HEDDLE_API Roster {
 public:
  struct Terms {
    std::uint32_t size;  // The leader included.
    std::size_t stack_bytes;
    bool may_shrink;  // Create no thread past the pool's size; make do with fewer.
    bool is_stable;   // Each rank gets the thread that it had last time.

    bool operator==(const Terms&) const = default;
  };

  Roster() = default;
  ~Roster();
  Roster(const Roster&) = delete;
  Roster& operator=(const Roster&) = delete;

  /// The leader, then the workers hired, which must go to a Team. Throws `heddle::error` if a
  /// thread cannot be created.
  std::vector<Worker*> hire(const Terms& terms);

 private:
  Worker* hire_again(std::uint32_t rank) noexcept;
  void keep(std::uint32_t rank, Worker& worker);

  std::vector<Worker*> kept_;  // By rank, from 1.
};

}  // namespace heddle::sched
