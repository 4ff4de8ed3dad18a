// A closed 2-D mesh of quadrilaterals, extruded into columns.
#pragma once

#include <cstdint>
#include <heddle/grid/domain.hpp>

namespace heddle::grid {

struct cubed_sphere {
  int cells = 0;  // Along the side of each of the six panels.
  int layers = 1;
  double radius = 1;
  double height = 1;  // Of a whole column.
};

/// It spans [0, width) by [0, length), and has at least three cells each way.
struct periodic_plane {
  int nx = 0;
  int ny = 0;
  int layers = 1;
  double width = 1;
  double length = 1;
  double height = 1;
};

class HEDDLE_API mesh : public domain {
 public:
  /// Every rank makes it. It is partitioned over `ranks`, or by default over the whole job.
  explicit mesh(const cubed_sphere& shape);
  explicit mesh(const periodic_plane& shape);
  mesh(const cubed_sphere& shape, const node_grid& ranks);
  mesh(const periodic_plane& shape, const node_grid& ranks);

  /// Of the whole 2-D mesh.
  [[nodiscard]] std::int64_t cells() const noexcept;
  [[nodiscard]] int layers() const noexcept;
};

}  // namespace heddle::grid
