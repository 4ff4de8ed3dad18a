#include "grid/mesh/mesh_field.hpp"

#include <cmath>
#include <numbers>

#include "array/array.hpp"
#include "grid/mesh/mesh.hpp"

namespace heddle::grids {
namespace {

using arrays::Way;

struct MeshAxis {
  const char* name;
  const char* standard_name;
  const char* units;
  double (*of)(grid::vector3 position, double radius);
};

constexpr double in_degrees = 180 / std::numbers::pi;

constexpr std::array on_sphere{
    MeshAxis{"lon", "longitude", "degrees_east",
             [](grid::vector3 at, double) { return in_degrees * std::atan2(at.y, at.x); }},
    MeshAxis{"lat", "latitude", "degrees_north",
             [](grid::vector3 at, double) {
               return in_degrees * std::atan2(at.z, std::hypot(at.x, at.y));
             }},
    MeshAxis{"height", "height", "m",
             [](grid::vector3 at, double radius) { return std::sqrt(dot(at, at)) - radius; }}};

constexpr std::array on_plane{
    MeshAxis{"x", "projection_x_coordinate", "m", [](grid::vector3 at, double) { return at.x; }},
    MeshAxis{"y", "projection_y_coordinate", "m", [](grid::vector3 at, double) { return at.y; }},
    MeshAxis{"height", "height", "m", [](grid::vector3 at, double) { return at.z; }}};

std::vector<double> coordinates_of(const Topology& whole, const Space& space,
                                   const MeshAxis& axis) {
  const double radius = whole.is_sphere() ? std::get<grid::cubed_sphere>(whole.form).radius : 0;
  std::vector<double> values(static_cast<std::size_t>(space.whole_dofs()));
  for (Number cell = 0; cell < whole.cells.count(); ++cell) {
    space.for_each_dof(cell, [&](Number entity, int place, grid::vector3 position) {
      values[static_cast<std::size_t>(space.in_whole(entity).begin + place)] =
          axis.of(position, radius);
    });
  }
  return values;
}

}  // namespace

MeshField::MeshField(Mesh& its_mesh, const Space& its_space, Label label)
    : Field(its_mesh, std::move(label)),
      mesh(its_mesh),
      space(its_space),
      storage_(arrays::allocate(static_cast<std::size_t>(space.dofs_up_to(deepest_level)) *
                                size_of(type))) {}

std::span<std::byte> MeshField::bytes() const {
  return {storage_.get(),
          static_cast<std::size_t>(space.dofs_up_to(deepest_level)) * size_of(type)};
}

box MeshField::indices() const { return {{0, space.whole_dofs()}, {0, 1}, {0, 1}}; }

/// The dofs of a rank's own cells are all its own, unless the space is continuous.
void MeshField::set_clean_level(int level) noexcept {
  const int least = space.element.is_continuous() ? owned_level : 0;
  clean_level_ = mesh.nodes.size() == 1 ? deepest_level : std::max(level, least);
}

transfer MeshField::start_exchange(int level) {
  if (!exchanges_.contains(level)) {
    exchanges_.try_emplace(level, mesh.nodes, space.halo_runs(level), size_of(type), storage_,
                           storage_);
  }
  set_clean_level(level);
  ++mesh.totals.exchanges;
  return exchanges_.at(level).start();
}

void MeshField::move_whole(Way way, std::byte* all) {
  mesh.wait();
  const arrays::RunLists runs = space.whole_runs(way, mesh.nodes.node());
  const arrays::Bytes lent(arrays::Bytes(), all);
  const bool gathers = way == Way::out;
  arrays::ListedExchange(mesh.nodes, runs, size_of(type), gathers ? storage_ : lent,
                         gathers ? lent : storage_)
      .start()
      .wait();
}

void MeshField::gather(std::span<std::byte> all) { move_whole(Way::out, all.data()); }

void MeshField::scatter(std::span<const std::byte> all) {
  move_whole(Way::in, const_cast<std::byte*>(all.data()));  // It is only read.
  set_clean_level(owned_level);
}

void MeshField::assign_dofs(const std::function<void(std::byte*, grid::vector3)>& fill) {
  mesh.wait();
  set_clean_level(owned_level);
  const auto size = static_cast<std::int64_t>(size_of(type));
  for (const Number cell : std::span(mesh.part.cells.data(), mesh.part.owned_items(Item::cell))) {
    space.for_each_dof(cell, [&](Number entity, int place, grid::vector3 position) {
      fill(storage_.get() + ((space.stored(entity).begin + place) * size), position);
    });
  }
}

Description MeshField::describe() const {
  std::string prefix = space.name();
  std::ranges::replace_if(prefix, [](char letter) { return letter == '<' || letter == '>'; }, '_');
  Description made{.dimensions = {{prefix + "dof", static_cast<std::size_t>(space.whole_dofs())}},
                   .coordinates = {},
                   .layout = space.name() + " on " + mesh.whole.text()};
  for (const MeshAxis& axis : mesh.whole.is_sphere() ? on_sphere : on_plane) {
    made.coordinates.push_back({prefix + axis.name,
                                prefix + "dof",
                                {{"standard_name", axis.standard_name}, {"units", axis.units}},
                                [this, &axis] { return coordinates_of(mesh.whole, space, axis); }});
  }
  made.coordinates.back().attributes["positive"] = "up";
  return made;
}

}  // namespace heddle::grids
