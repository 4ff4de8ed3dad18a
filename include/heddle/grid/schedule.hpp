// How some kernels are run: a list of loops, which can be seen and changed.
#pragma once

#include <heddle/devices.hpp>
#include <heddle/grid/kernel.hpp>
#include <heddle/grid/loop.hpp>
#include <memory>
#include <string>
#include <string_view>

namespace heddle {

namespace grids {
class UserSchedule;
}

namespace grid {

/// What `fuse` does about a kernel that needs another's results at its neighbours.
enum class stencils : std::uint8_t {
  refuse,
  overlap,  // Each tile computes as much of its surroundings as it needs.
};

/// It starts plain: a loop for each kernel. No transformation changes a result. One that is not
/// legal throws `heddle::error` with the reason, and changes nothing.
class HEDDLE_API schedule {
 public:
  /// The kernels must be of one grid or mesh. They do not run yet.
  template <detail::bound... Calls>
  explicit schedule(const Calls&... calls)
      : schedule(std::span<const detail::call>(detail::erase_all(calls...))) {}

  schedule(schedule&&) noexcept;
  schedule& operator=(schedule&&) noexcept;
  ~schedule();

  /// Like `invoke`, with the arguments that it was made with. It does not follow a swap of fields.
  void run() const;

  /// The same kernels with other scalars, or with other fields that play the same parts.
  template <detail::bound... Calls>
  void run(const Calls&... calls) const {
    run_with(detail::erase_all(calls...));
  }

  [[nodiscard]] std::string view() const;

  /// Makes one loop of these two, and of all between them.
  schedule& fuse(const loop& first, const loop& last, stencils across = stencils::refuse);
  /// Moves a loop so that it has this number.
  schedule& reorder(const loop& moved, int number);
  /// Cuts a grid's loop into tasks of so many points, rounded up to 16 along x.
  schedule& tile(const loop& which, int x, int y);
  /// Takes each tile of the only loop through so many runs, before it goes on to the next tile.
  schedule& tile_steps(int runs);
  /// Lets a mesh's loop that writes shared dofs use every worker.
  schedule& colour(const loop& which);
  /// Leaves the halos of what the loop writes right to this depth, which saves exchanging them.
  schedule& compute_in_halo(const loop& which, int depth);
  schedule& place_on(const loop& which, processor kind);
  /// Replaces the loops with those that `invoke` would choose for many runs.
  schedule& optimise();

  /// Takes back the last transformation that still stands.
  schedule& undo();

 private:
  explicit schedule(std::span<const detail::call> calls);
  void run_with(std::span<const detail::call> calls) const;
  [[nodiscard]] grids::UserSchedule& state() const;

  std::unique_ptr<grids::UserSchedule> state_;
};

}  // namespace grid
}  // namespace heddle
