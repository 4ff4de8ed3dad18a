// Where a staggered grid's fields keep their values.
#pragma once

#include <heddle/array/distributed_array.hpp>
#include <memory>
#include <vector>

#include "grid/staggered/sketch.hpp"

namespace heddle::grids {

inline constexpr int line_bytes = 64;
/// A cache line has at most so many values.
inline constexpr int line_values = 16;

inline int rounded_up(int amount, int unit) noexcept { return (amount + unit - 1) / unit * unit; }

/// In bytes. A field with no levels has a level pitch of zero, so it serves every level.
struct Pitches {
  std::ptrdiff_t row;
  std::ptrdiff_t level;
};

/// A rank's part of a field, with room for halos. What lies beyond the grid stays zero.
struct Plane {
  /// Of a point, by its distances from the rank's first.
  [[nodiscard]] std::byte* address(int i, int j, int k = 0) const noexcept {
    return origin + (j * pitches.row) + (k * pitches.level) +
           (i * static_cast<std::ptrdiff_t>(shape.value_size));
  }

  Shape shape;
  detail::untyped_array array;
  Pitches pitches;
  std::byte* origin;  // It starts a cache line, as does each row and level from it.
};

/// Makes planes, all with the same room for halos, and keeps those that no field has at present.
/// It makes one only when it has no spare, so it never holds more than were once in use together.
class PlaneStore {
 public:
  explicit PlaneStore(const Geometry& geometry);

  [[nodiscard]] int margin() const noexcept { return margin_; }
  /// The caller then moves each field to a new plane.
  void widen(int depth);

  [[nodiscard]] Pitches pitches(Shape shape) const noexcept;
  /// A row of them, with the same margins as a plane's.
  [[nodiscard]] std::byte* zeros() noexcept;
  [[nodiscard]] std::span<const std::byte> zeros_with_margins() const noexcept {
    return std::as_bytes(std::span(zeros_));
  }

  [[nodiscard]] std::unique_ptr<Plane> take_zeroed(Shape shape);
  /// Its points have any values.
  [[nodiscard]] std::unique_ptr<Plane> take_spare(Shape shape);
  void give_back(std::unique_ptr<Plane> spare) noexcept;

  /// Collective.
  [[nodiscard]] transfer start_exchange(const Plane& plane, const Reach& depths) const;
  /// Of the rank's own points.
  void copy(const Plane& from, const Plane& to) const;

 private:
  [[nodiscard]] int values_in_row(Shape shape) const noexcept;
  [[nodiscard]] std::unique_ptr<Plane> make_zeroed(Shape shape);

  const Geometry& geometry_;
  int margin_ = 0;
  int planes_made_ = 0;
  std::vector<double> zeros_;
  std::vector<std::unique_ptr<Plane>> spares_;  // With room for every plane that has been made.
};

}  // namespace heddle::grids
