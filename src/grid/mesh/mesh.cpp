#include "grid/mesh/mesh.hpp"

#include <heddle/error.hpp>
#include <numeric>

#include "grid/mesh/mesh_field.hpp"
#include "grid/mesh/mesh_loops.hpp"

namespace heddle::grids {
namespace {

const Space& lead_space(const Call& call) {
  return mesh_field_of(call, lead_of(*call.kernel)).space;
}

/// How many of the calls the automatic schedule puts in its next loop. Kernels of one space's dofs
/// wait for memory, and may always be fused. Those of columns gain little.
std::size_t fusable(std::span<const Call> calls) {
  const auto goes_with_first = [&](const Call& call) {
    return call.kernel->visits == Item::dof && &lead_space(call) == &lead_space(calls.front());
  };
  const auto count = std::ranges::find_if_not(calls, goes_with_first) - calls.begin();
  return std::max<std::size_t>(static_cast<std::size_t>(count), 1);
}

}  // namespace

Mesh::Mesh(const Topology::Form& form, const node_grid& ranks)
    : Domain(ranks), whole(form), part(whole, ranks) {}

const Space& Mesh::space_for(ElementShape element) {
  return spaces_.try_emplace({element.family, element.order}, element, whole, part).first->second;
}

void Mesh::check(const Call& call) const {
  if (call.kernel->region == grid::over::external) {
    throw error("the kernel " + name_of(*call.kernel) +
                " runs over external points, and a mesh has none");
  }
  for (std::size_t at = 0; at < call.kernel->operands.size(); ++at) {
    const bool is_dof = call.kernel->visits == Item::dof && call.kernel->operands[at].is_field();
    if (is_dof && &mesh_field_of(call, at).space != &lead_space(call)) {
      throw error("the kernel " + name_of(*call.kernel) + " runs over " + space_of(call) +
                  ", but " + field_of(call, at).name + " is in " +
                  mesh_field_of(call, at).space.name());
    }
  }
}

std::string Mesh::space_of(const Call& call) const {
  if (call.kernel->visits == Item::dof) {
    return "the dofs of " + lead_space(call).name();
  }
  return call.kernel->visits == Item::cell ? "cells" : "edges";
}

void Mesh::invoke(std::span<const Call> calls) {
  wait();
  while (!calls.empty()) {
    const std::size_t count = is_plain ? 1 : fusable(calls);
    run_loop(*this, calls.first(count), {.is_coloured = !is_plain});
    calls = calls.subspan(count);
  }
}

schedules::Arrangement Mesh::choose(std::span<const Call> calls) {
  schedules::Arrangement made;
  for (std::size_t first = 0; first < calls.size(); first += made.loops.back().calls.size()) {
    schedules::Loop& loop = made.loops.emplace_back();
    loop.calls.resize(fusable(calls.subspan(first)));
    std::iota(loop.calls.begin(), loop.calls.end(), first);
    loop.is_coloured = true;
  }
  return made;
}

void Mesh::run(std::span<const Call> calls, const Arranged& arrangement) {
  for (const schedules::Loop& loop : arrangement->loops) {
    const std::vector<Call> its_calls = calls_of(loop, calls);
    if (loop.place == processor::cpu) {
      wait();
      run_loop(*this, its_calls, {loop.is_coloured, loop.halo_depth});
    } else {
      queue_for_device(its_calls);
    }
  }
}

}  // namespace heddle::grids

namespace heddle::grid {
namespace {

grids::Mesh& state_of(const mesh& handle) {
  return static_cast<grids::Mesh&>(*grids::Domain::of(handle));
}

}  // namespace

mesh::mesh(const cubed_sphere& shape) : mesh(shape, grids::Domain::whole_job()) {}

mesh::mesh(const periodic_plane& shape) : mesh(shape, grids::Domain::whole_job()) {}

mesh::mesh(const cubed_sphere& shape, const node_grid& ranks)
    : domain(std::make_shared<grids::Mesh>(shape, ranks)) {}

mesh::mesh(const periodic_plane& shape, const node_grid& ranks)
    : domain(std::make_shared<grids::Mesh>(shape, ranks)) {}

std::int64_t mesh::cells() const noexcept { return state_of(*this).whole.cells.count(); }

int mesh::layers() const noexcept { return state_of(*this).whole.layers; }

any_field::any_field(const mesh& on, detail::element_shape kind, label given)
    : state_(share(std::make_unique<grids::MeshField>(
                       state_of(on), state_of(on).space_for(kind),
                       grids::Label{given.type, std::move(given.name), std::move(given.units)}),
                   grids::Domain::of(on))) {}

void any_field::assign_dofs(const std::function<void(std::byte*, vector3)>& fill) {
  static_cast<grids::MeshField&>(grids::Field::of(*this)).assign_dofs(fill);
}

}  // namespace heddle::grid
