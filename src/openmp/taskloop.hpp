// How a `taskloop` becomes tasks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "openmp/iterations.hpp"
#include "openmp/spawn.hpp"

namespace heddle::openmp {

/// The clauses that set the size of its tasks.
struct Grain {
  enum class Kind : std::uint8_t { free, size, strict_size, tasks };

  Kind kind = Kind::free;
  std::uint64_t amount = 0;
};

/// Which iterations each task gets.
class Cuts {
 public:
  /// For the calling thread's team.
  Cuts(std::uint64_t iterations, Grain grain) noexcept;

  [[nodiscard]] std::uint64_t tasks() const noexcept { return tasks_; }
  [[nodiscard]] Span of(std::uint64_t task) const noexcept {
    const std::uint64_t begin = (task * length_) + std::min(task, longer_);
    const std::uint64_t length = length_ + (task < longer_ ? 1 : 0);
    return {.begin = begin, .end = begin + std::min(length, iterations_ - begin)};
  }

  /// Whether there are far more tasks than it takes to keep the team busy.
  [[nodiscard]] bool are_worth_bundling() const noexcept;

 private:
  std::uint64_t iterations_;
  std::uint64_t tasks_;
  std::uint64_t length_;
  std::uint64_t longer_;  // The first so many tasks have one more iteration.
};

/// Writes a task's data in `room`, and gives what its body takes. Any thread may call it, and after
/// the construct has ended, so it must own what it reads.
using Stamp = std::function<void*(std::byte* room, Span span)>;

/// Defers bundles of neighbouring tasks. Whoever takes a bundle runs its tasks one after the other.
/// `code` is the user's.
void spawn_in_bundles(const TaskSpec& spec, std::uintptr_t code, Layout layout, const Cuts& cuts,
                      Stamp stamp);

}  // namespace heddle::openmp
