#pragma once

#include <map>

#include "array/listed.hpp"
#include "grid/domain.hpp"
#include "grid/mesh/space.hpp"

namespace heddle::grids {

class Mesh;

class MeshField final : public Field {
 public:
  MeshField(Mesh& its_mesh, const Space& its_space, Label label);

  [[nodiscard]] box indices() const override;
  void gather(std::span<std::byte> all) override;
  void scatter(std::span<const std::byte> all) override;
  [[nodiscard]] Description describe() const override;

  void assign_dofs(const std::function<void(std::byte*, grid::vector3)>& fill);

  [[nodiscard]] std::span<std::byte> bytes() const;

  /// The deepest level to which its dofs are right.
  [[nodiscard]] int clean_level() const noexcept { return clean_level_; }
  void set_clean_level(int level) noexcept;
  /// Collective. It is not yet clean to that level.
  [[nodiscard]] transfer start_exchange(int level);

  Mesh& mesh;
  const Space& space;

 private:
  /// `way` is that of the rank's own dofs.
  void move_whole(arrays::Way way, std::byte* all);

  arrays::Bytes storage_;
  int clean_level_ = deepest_level;
  std::map<int, arrays::ListedExchange> exchanges_;  // By level.
};

inline MeshField& mesh_field_of(const Call& call, std::size_t operand) noexcept {
  return static_cast<MeshField&>(field_of(call, operand));
}

}  // namespace heddle::grids
