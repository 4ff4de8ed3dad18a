#pragma once

#include <cstdint>
#include <heddle/detail/config.hpp>
#include <memory>

namespace heddle {

class node_grid;

namespace grids {
class Domain;
}

namespace grid {

/// What a grid or a mesh has done so far, on this rank.
struct domain_totals {
  std::uint64_t loops = 0;      // Passes over it, each of one kernel or of several.
  std::uint64_t exchanges = 0;  // Of one field's halo.
};

/// What grids and meshes share. It is a handle, cheap to copy, and its fields keep it alive. Every
/// rank must make the same calls on it and on its fields, in the same order, one at a time.
class HEDDLE_API domain {
 public:
  /// Returns when every kernel invoked so far has run on this rank.
  void wait() const;

  /// After a `wait`.
  [[nodiscard]] domain_totals totals() const;

  [[nodiscard]] int rank() const noexcept;
  [[nodiscard]] int ranks() const noexcept;

 protected:
  explicit domain(std::shared_ptr<grids::Domain> state) noexcept;
  // No moves, so that none is ever empty.
  domain(const domain&) = default;
  domain& operator=(const domain&) = default;
  ~domain() = default;

 private:
  friend class grids::Domain;

  std::shared_ptr<grids::Domain> state_;
};

}  // namespace grid
}  // namespace heddle
