// A mesh and its function spaces, as tables for Fortran, whose indices start at 1. They have a
// rank's own cells and one ring around them, and last as long as the process.
#include <heddle/grid/elements.hpp>
#include <numeric>

#include "capi/errors.hpp"
#include "grid/domain.hpp"
#include "grid/foreign/job.hpp"
#include "grid/mesh/space.hpp"

namespace heddle::grids::foreign {

using grid::detail::space_family;

/// Cells are numbered in their turns, the rank's own first. So a plain loop over them adds in the
/// one order that every schedule and every number of ranks has.
struct Columns {
  explicit Columns(const Topology::Form& form) : whole(form), part(whole, job()) {
    const Route& route = part.route(Item::cell, 1);
    const auto is_own = [this](Number cell) {
      return std::cmp_less(cell, part.owned_items(Item::cell));
    };
    std::ranges::copy_if(route.items, std::back_inserter(cells), is_own);
    std::ranges::remove_copy_if(route.items, std::back_inserter(cells), is_own);
    Table<int> numbers(part.cells.size());
    for (std::size_t at = 0; at < cells.size(); ++at) {
      numbers[cells[at]] = static_cast<int>(at) + 1;
    }
    for (const Number cell : route.items) {
      in_turn.push_back(numbers[cell]);
    }
    for (const std::vector<Route::Patch>& stage : route.stages) {
      colours.push_back(colours.back() + static_cast<int>(stage.size()));
      for (const Route::Patch& patch : stage) {
        patches.push_back(patch.first + patch.count + 1);
      }
    }
  }

  const Topology whole;
  Part part;
  std::vector<Number> cells;  // The part's number for each.
  std::vector<int> in_turn;
  std::vector<int> patches{1};  // Where each starts in the last, and then the end.
  std::vector<int> colours{1};  // The same in the patches.
};

class Elements {
 public:
  Elements(const Columns& its_mesh, ElementShape element, int points)
      : mesh(its_mesh),
        space(element, mesh.whole, mesh.part),
        nodes(static_cast<std::size_t>(points)),
        weights(nodes.size()) {
    grid::detail::find_gauss_points(points, nodes.data(), weights.data());
    std::map<std::vector<std::int8_t>, int> numbers;
    for (const Number cell : mesh.cells) {
      const std::ptrdiff_t first = std::ptrdiff_t{cell} * element.dofs();
      for (const std::int32_t dof :
           std::span(space.map.begin() + first, space.map.begin() + first + element.dofs())) {
        map.push_back(dof + 1);
      }
      const std::vector signs(space.signs.begin() + first,
                              space.signs.begin() + first + element.dofs());
      const auto [found, is_new] = numbers.try_emplace(signs, static_cast<int>(numbers.size()) + 1);
      orientations.push_back(found->second);
      if (is_new) {
        add_tables(signs);
      }
    }
  }

  [[nodiscard]] int components() const { return space.element.is_vector() ? 3 : 1; }
  /// A gradient and a curl have three, and a divergence one.
  [[nodiscard]] int slope_components() const {
    return space.element.is_vector() && space.element.family != space_family::w1 ? 1 : 3;
  }

  const Columns& mesh;
  const Space space;
  std::vector<double> nodes;
  std::vector<double> weights;
  std::vector<int> map;
  std::vector<int> orientations;  // By cell, which of the tables it has.
  // By dof, by point along each axis, by component, and by orientation.
  std::vector<double> basis;
  std::vector<double> diff_basis;
  Halos halos;

 private:
  /// A dof's function at a point, or its slope along an axis.
  [[nodiscard]] double value(int number, std::size_t point, int slope_axis = -1) const {
    const grid::detail::element_dof dof = space.element.dof(number);
    double product = 1;
    for (int axis = 0; axis < 3; ++axis, point /= nodes.size()) {
      const grid::detail::line_element line = space.element.line(dof.component, axis);
      const double at = nodes[point % nodes.size()];
      product *=
          axis == slope_axis ? line.slope(dof.node[axis], at) : line.value(dof.node[axis], at);
    }
    return product;
  }

  [[nodiscard]] double component(int dof, std::size_t point, int axis) const {
    const bool is_along = components() == 1 || space.element.dof(dof).component == axis;
    return is_along ? value(dof, point) : 0;
  }

  [[nodiscard]] double derivative(int dof, std::size_t point, int axis) const {
    const int along = space.element.dof(dof).component;
    if (space.element.family != space_family::w1) {
      return value(dof, point, components() == 1 ? axis : along);
    }
    const double sign = along == (axis + 2) % 3 ? 1 : -1;
    return along == axis ? 0 : sign * value(dof, point, 3 - axis - along);
  }

  void add_tables(std::span<const std::int8_t> signs) {
    const auto add = [&](std::vector<double>& table, int axes, auto function) {
      for (int axis = 0; axis < axes; ++axis) {
        for (std::size_t point = 0; point < nodes.size() * nodes.size() * nodes.size(); ++point) {
          for (std::size_t dof = 0; dof < signs.size(); ++dof) {
            table.push_back(signs[dof] * (this->*function)(static_cast<int>(dof), point, axis));
          }
        }
      }
    };
    add(basis, components(), &Elements::component);
    add(diff_basis, slope_components(), &Elements::derivative);
  }
};

// These two match types in gungho_bindings.

struct MeshTables {
  Columns* handle;
  const int* in_turn;
  const int* patches;
  const int* colours;
  int whole_cells, owned_cells, cells, layers, patch_count, colour_count;
};

struct SpaceTables {
  Elements* handle;
  const int* map;
  const int* orientations;
  const double* basis;
  const double* diff_basis;
  const double* nodes;
  const double* weights;
  std::int64_t whole_dofs;
  int ndf, owned_dofs, stored_dofs, components, slope_components, is_continuous;
};

/// Collective. `cells` has nx and ny, and `size` the width, the length and the height. A sphere has
/// its radius for the width, and ignores ny and the length.
HEDDLE_FOR_FORTRAN int heddle_columns_make(MeshTables* made, int is_sphere, const int* cells,
                                           int layers, const double* size) {
  return capi::guarded([&] {
    const grid::cubed_sphere sphere{cells[0], layers, size[0], size[2]};
    const grid::periodic_plane plane{cells[0], cells[1], layers, size[0], size[1], size[2]};
    auto* const mesh = new Columns(is_sphere != 0 ? Topology::Form(sphere) : plane);
    *made = {.handle = mesh,
             .in_turn = mesh->in_turn.data(),
             .patches = mesh->patches.data(),
             .colours = mesh->colours.data(),
             .whole_cells = mesh->whole.cells.count(),
             .owned_cells = static_cast<int>(mesh->part.owned_items(Item::cell)),
             .cells = static_cast<int>(mesh->cells.size()),
             .layers = layers,
             .patch_count = static_cast<int>(mesh->patches.size()) - 1,
             .colour_count = static_cast<int>(mesh->colours.size()) - 1};
  });
}

HEDDLE_FOR_FORTRAN int heddle_elements_make(SpaceTables* made, const Columns* mesh, int family,
                                            int order, int points) {
  return capi::guarded([&] {
    require_count("a function space's order", order, 0, 4);
    require_count("a quadrature's points along an axis", points, 1, 16);
    const ElementShape element{static_cast<space_family>(family), order};
    auto* const elements = new Elements(*mesh, element, points);
    *made = {.handle = elements,
             .map = elements->map.data(),
             .orientations = elements->orientations.data(),
             .basis = elements->basis.data(),
             .diff_basis = elements->diff_basis.data(),
             .nodes = elements->nodes.data(),
             .weights = elements->weights.data(),
             .whole_dofs = elements->space.whole_dofs(),
             .ndf = element.dofs(),
             .owned_dofs = elements->space.dofs_up_to(owned_level),
             .stored_dofs = elements->space.dofs_up_to(1),
             .components = elements->components(),
             .slope_components = elements->slope_components(),
             .is_continuous = element.is_continuous() ? 1 : 0};
  });
}

/// Of the dofs that the rank owns.
HEDDLE_FOR_FORTRAN int heddle_elements_positions(const Elements* elements,
                                                 grid::vector3* positions) {
  return capi::guarded([&] {
    const Part& part = elements->mesh.part;
    for (const Number cell : std::span(part.cells.data(), part.owned_items(Item::cell))) {
      elements->space.for_each_dof(cell, [&](Number entity, int place, grid::vector3 position) {
        positions[elements->space.stored(entity).begin + place] = position;
      });
    }
  });
}

/// Collective, as is the next.
HEDDLE_FOR_FORTRAN int heddle_elements_exchange(Elements* elements, double* data, int level) {
  return capi::guarded([&] {
    elements->halos.exchange(data, level, [&] { return elements->space.halo_runs(level); });
  });
}

HEDDLE_FOR_FORTRAN int heddle_elements_gather(const Elements* elements, const double* data,
                                              double* whole) {
  return capi::guarded([&] {
    move_between(elements->space.whole_runs(arrays::Way::out, job().node()), data, whole);
  });
}

}  // namespace heddle::grids::foreign
