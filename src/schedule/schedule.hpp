#pragma once

#include <string_view>

#include "schedule/dependences.hpp"
#include "schedule/model.hpp"

namespace heddle::schedules {

/// Throws the `heddle::error` for a transformation that is not legal.
[[noreturn]] void refuse(const std::string& what, const std::string& reason);

/// An algorithm's arrangement, and those that it had before. A transformation that is not legal
/// throws `heddle::error`, and changes nothing.
class Schedule {
 public:
  /// A loop for each call.
  explicit Schedule(Algorithm algorithm);

  [[nodiscard]] const Algorithm& algorithm() const noexcept { return algorithm_; }
  [[nodiscard]] const Arrangement& current() const noexcept { return history_.back(); }

  [[nodiscard]] std::string kernels_of(const Loop& loop) const;

  // These give the numbers that the transformations take.
  [[nodiscard]] std::size_t loop_numbered(int number) const;
  [[nodiscard]] std::size_t loop_with(std::string_view kernel) const;

  void fuse(std::size_t first, std::size_t last, bool may_overlap);
  void reorder(std::size_t moved, std::size_t number);
  void tile(std::size_t loop, int x, int y);
  void tile_steps(int runs);
  void colour(std::size_t loop);
  void thread(std::size_t loop);
  void compute_in_halo(std::size_t loop, int depth);
  void place(std::size_t loop, processor kind);
  /// The caller answers for its legality.
  void replace(Arrangement arrangement);

  void undo();

 private:
  void require_any_order(const std::string& what, const Loop& loop) const;
  [[nodiscard]] Objection between(const Loop& earlier, const Loop& later, const auto& rule) const;
  [[nodiscard]] Loop joined(Loop earlier, const Loop& later, bool may_overlap) const;
  Loop& changed(std::size_t loop);

  Algorithm algorithm_;
  std::vector<Arrangement> history_;
};

}  // namespace heddle::schedules
