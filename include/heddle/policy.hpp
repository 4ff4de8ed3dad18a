// The interface of a policy, which decides where named tasks run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <heddle/detail/config.hpp>
#include <heddle/devices.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace heddle {

/// What would happen to a task on one executor. Times are predictions, in seconds.
struct prospect {
  bool can_run = false;
  bool is_timed = false;          // Whether `run` is known.
  double wait = 0;                // For the work already there, apart from that of lower priority.
  double copy = 0;                // To fetch `missing_bytes`.
  double run = 0;                 // Its own work.
  std::size_t missing_bytes = 0;  // What it reads, and is not there.
  std::size_t updated_bytes = 0;  // What it writes, and is there.
};

struct ready_task {
  std::string_view name{};
  int priority = 0;
  /// Whether it is timed wherever it can run. If not, you may see it again once more is known.
  bool is_timed = false;
  /// An executor that needs a task like this to be timed. Send it there, if you go by times.
  std::optional<std::size_t> trial{};
  std::span<const prospect> on{};  // By executor.
  /// Yours to set. Left empty, or where the task cannot run, the first idle executor takes it.
  std::optional<std::size_t> executor{};
};

/// Tasks that have just become ready. None depends on another.
struct ready_batch {
  std::span<ready_task> tasks;
  /// One for each CPU worker, and then one for each device. The CPU workers share one queue.
  std::span<const processor> executors;
  /// Where the task that released them ran. It is 0 for the CPUs, and for new tasks.
  std::size_t origin = 0;
};

/// What an executor with nothing to do may take from the queues of others.
enum class stealing : std::uint8_t { none, oldest, least_missing };

class placement_policy {
 public:
  virtual ~placement_policy() = default;

  /// Any thread may call it, one at a time. It must not call Heddle. If it throws, the batch's
  /// tasks fail with that exception.
  virtual void place(const ready_batch& batch) = 0;

  [[nodiscard]] virtual stealing steals() const noexcept { return stealing::none; }
};

/// Overrides HEDDLE_POLICY. Throws `heddle::error` once the devices have started.
HEDDLE_API void set_policy(std::unique_ptr<placement_policy> policy);

}  // namespace heddle

/// A policy's library need not link Heddle's, so its symbol carries the soname's number.
#define HEDDLE_POLICY_SYMBOL "heddle_make_policy_0"

/// Define this in a shared library, and HEDDLE_POLICY can name that file. Heddle owns the result.
extern "C" HEDDLE_API heddle::placement_policy* heddle_make_policy() __asm__(HEDDLE_POLICY_SYMBOL);
