// What the CF conventions, and common use, say that a file's axes and numbers mean.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "grid/files/dataset.hpp"

namespace heddle::grids {

/// Those in space count from a variable's last dimension.
enum class Along : std::uint8_t { x, y, z, time, unknown };

struct AxisMeaning {
  Along along = Along::unknown;
  bool is_unlimited = false;
  bool falls = false;  // Whether it runs to the west, to the south or downwards.
};

AxisMeaning meaning_of(const Dataset& file, const Dimension& dimension);

/// From a variable's stored numbers to the values that they stand for.
class Packing {
 public:
  Packing(const Dataset& file, int variable);

  /// Empty for a missing value.
  [[nodiscard]] std::optional<double> unpack(double stored) const;

 private:
  [[nodiscard]] double without_sign(double stored) const;

  double wrap_ = 0;  // What a negative number lacks, if the type is meant to be unsigned.
  std::vector<double> missing_marks_;
  std::optional<double> least_;
  std::optional<double> most_;
  std::optional<double> scale_;
  std::optional<double> offset_;
};

}  // namespace heddle::grids
