#pragma once

#include <memory>

#include "grid/domain.hpp"
#include "grid/staggered/storage.hpp"

namespace heddle::grids {

class Staggered;

/// How deep a field's halos are known to be right.
struct Cleanness {
  void set(Parts parts, const Reach& depths) noexcept {
    of_core = (parts & core) != 0 ? depths : of_core;
    of_rim = (parts & rim) != 0 ? depths : of_rim;
  }

  Reach of_core;
  Reach of_rim;
};

class GridField final : public Field {
 public:
  GridField(Staggered& its_grid, PointKind kind, Label label);
  ~GridField() override;

  [[nodiscard]] box indices() const override;
  void gather(std::span<std::byte> all) override;
  void scatter(std::span<const std::byte> all) override;
  [[nodiscard]] Description describe() const override;

  void assign_rows(const std::function<void(std::byte*, interval, int, int)>& fill);

  /// A field gets its storage only when something first needs it.
  Plane& plane();
  [[nodiscard]] bool has_plane() const noexcept { return stored_ != nullptr; }
  /// Returns the storage that it had, if any.
  std::unique_ptr<Plane> move_to(std::unique_ptr<Plane> other);

  Staggered& grid;
  const Shape shape;
  Cleanness clean;
  std::size_t number = 0;  // For whoever is numbering the queue's fields.

 private:
  /// All of the field, as an array on node 0.
  [[nodiscard]] detail::untyped_array make_whole() const;
  [[nodiscard]] box in_array() const;
  void for_each_whole_row(const detail::untyped_array& whole, const auto& visit) const;

  std::unique_ptr<Plane> stored_;
};

inline GridField& grid_field_of(const Call& call, std::size_t operand) noexcept {
  return static_cast<GridField&>(field_of(call, operand));
}

/// Its fields have their present numbers.
SketchedCall sketched_call(const Call& call, const Geometry& geometry);

}  // namespace heddle::grids
