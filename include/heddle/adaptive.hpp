// Adaptive tasks: work that runs as one task until idle workers ask for part of it.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <heddle/detail/config.hpp>
#include <memory>
#include <optional>
#include <utility>

namespace heddle::sched {
class AdaptiveTask;
}

namespace heddle {

/// Tells a running piece that a worker found nothing to split off, and is still idle.
class demand {
 public:
  explicit demand(const std::atomic<bool>& unmet) noexcept : unmet_(&unmet) {}

  /// As cheap as reading a variable.
  [[nodiscard]] bool unmet() const noexcept { return unmet_->load(std::memory_order_relaxed); }

 private:
  const std::atomic<bool>* unmet_;
};

/// Work that can be split while it runs.
///
///   take()          Reserves the next small piece, as a `std::optional`; empty when none is left.
///   run(piece)      Does that piece. It may take a `heddle::demand` as a second parameter.
///   split(thieves)  Gives away about 1 / (thieves + 1) of what is not reserved, or nothing.
///   join(part)      Optional. Takes in the result of a part, the last one split off first.
///
/// Idle workers call split(), but never during take() or another split(). It does overlap run(),
/// so those two must not share data that either changes.
template <class Work>
concept splittable = std::move_constructible<Work> && requires(Work work, std::size_t thieves) {
  *work.take();
  { work.split(thieves) } -> std::same_as<std::optional<Work>>;
};

namespace detail {

/// Locks out split(). False if the work is cancelled.
HEDDLE_API bool begin_take(sched::AdaptiveTask& task) noexcept;
/// `steps` is how many parts the piece could have been cut into.
HEDDLE_API void end_take(sched::AdaptiveTask& task, std::uint64_t steps) noexcept;

struct step_range {
  std::uint64_t begin;
  std::uint64_t end;
};

inline std::uint64_t steps_in(const step_range& piece) noexcept { return piece.end - piece.begin; }
inline std::uint64_t steps_in(const auto& /*piece*/) noexcept { return 1; }

/// What can be done with one type of splittable work.
struct adaptive_kind {
  void (*run)(void* work, sched::AdaptiveTask& task, demand others);
  void* (*split)(void* work, std::size_t thieves);  // Null if it gives nothing.
  void (*join)(void* work, void* part);
  void (*destroy)(void* part) noexcept;
};

HEDDLE_API void run_adaptive(const adaptive_kind& kind, void* work);

template <class Work>
struct HEDDLE_LOCAL adaptive_functions {
  /// Returns, or throws from take(), with split() still locked out.
  static void run(void* erased, sched::AdaptiveTask& task, [[maybe_unused]] demand others) {
    Work& work = *static_cast<Work*>(erased);
    while (begin_take(task)) {
      auto piece = work.take();
      if (!piece) {
        return;
      }
      end_take(task, detail::steps_in(*piece));
      if constexpr (requires { work.run(std::move(*piece), others); }) {
        work.run(std::move(*piece), others);
      } else {
        work.run(std::move(*piece));
      }
    }
  }

  static void* split(void* erased, std::size_t thieves) {
    std::optional<Work> part = static_cast<Work*>(erased)->split(thieves);
    return part ? new Work(std::move(*part)) : nullptr;
  }

  static void join([[maybe_unused]] void* erased, [[maybe_unused]] void* part) {
    if constexpr (requires(Work work) { work.join(std::move(work)); }) {
      static_cast<Work*>(erased)->join(std::move(*static_cast<Work*>(part)));
    } else if constexpr (requires(Work work) { work.join(work); }) {
      static_cast<Work*>(erased)->join(*static_cast<Work*>(part));
    }
  }

  static void destroy(void* part) noexcept { delete static_cast<Work*>(part); }

  static constexpr adaptive_kind kind{.run = run, .split = split, .join = join, .destroy = destroy};
};

}  // namespace detail

/// Runs `work` on the calling thread, and on any workers that become idle. Returns when all its
/// parts are finished and joined. An exception stops the parts split from the one that threw, and
/// is rethrown here.
template <splittable Work>
[[gnu::always_inline]] inline void run_adaptive(Work& work) {
  detail::run_adaptive(detail::adaptive_functions<Work>::kind, std::addressof(work));
}

}  // namespace heddle
