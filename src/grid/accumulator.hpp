#pragma once

#include <array>
#include <cstdint>
#include <heddle/array/node_grid.hpp>
#include <mutex>
#include <span>
#include <vector>

#include "grid/calls.hpp"

namespace heddle::grids {

/// A reduction part way through. A sum is kept exactly, as one long integer, so no order of the
/// values or of the merges can change its result. It is trivially copyable.
class Accumulator {
 public:
  explicit Accumulator(Use how) noexcept;

  void add(std::span<const double> values) noexcept;
  void merge(const Accumulator& other) noexcept;

  /// A sum is rounded to the nearest, with ties to even. A zero is positive.
  [[nodiscard]] double result() const noexcept;

 private:
  static constexpr int limb_bits = 32;

  void add_exactly(double value) noexcept;
  void add_in_slices(std::span<const double> values) noexcept;
  void include(double value) noexcept;
  void carry() noexcept;
  [[nodiscard]] double rounded_magnitude() const noexcept;

  Use how_;
  double special_;     // The minimum or maximum so far, or the sum of a sum's infinities and NaNs.
  int additions_ = 0;  // Since the last carry.
  std::array<std::int64_t, 68> limbs_{};  // The lowest counts in units of 2^-1074.
};

/// Those of one loop, in the order of its kernels and their parameters.
class Reductions {
 public:
  void add(Use how, double* variable);
  void add(const Call& call, std::size_t operand);
  void add_all_of(const Call& call);

  // Any thread may take an accumulator for each, fill them, and give them back.
  [[nodiscard]] std::vector<Accumulator> fresh() const;
  void merge(std::span<const Accumulator> parts);

  /// Collective. Folds what all the ranks have accumulated into the variables.
  void finish(const node_grid& nodes);

 private:
  std::vector<Use> uses_;
  std::vector<double*> variables_;
  std::mutex mutex_;  // For the totals.
  std::vector<Accumulator> totals_;
};

}  // namespace heddle::grids
