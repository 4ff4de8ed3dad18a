// A checkpoint is an ordinary file of fields, with a version and the model's numbers.
#include <netcdf.h>

#include <array>
#include <cmath>
#include <heddle/error.hpp>

#include "array/party.hpp"
#include "grid/files/output.hpp"

namespace heddle::grids {
namespace {

constexpr int checkpoint_version = 1;
constexpr const char* version_attribute = "heddle_checkpoint_version";
constexpr std::string_view number_prefix = "number_";

void annotate_checkpoint(const Dataset& file, const grid::checkpoint_numbers& numbers) {
  check_netcdf(
      nc_put_att_int(file.id(), NC_GLOBAL, version_attribute, NC_INT, 1, &checkpoint_version));
  for (const auto& [name, value] : numbers) {
    const std::string attribute = std::string(number_prefix) + name;
    check_netcdf(nc_put_att_double(file.id(), NC_GLOBAL, attribute.c_str(), NC_DOUBLE, 1, &value),
                 "the number \"" + name + "\"");
  }
}

void require_checkpoint(const Dataset& file) {
  const std::vector<double> version = file.numbers(NC_GLOBAL, version_attribute);
  if (version.empty()) {
    throw error("it is not a checkpoint; read_netcdf reads other files");
  }
  if (version.front() != checkpoint_version) {
    throw error("it is a checkpoint of a later release of Heddle");
  }
}

grid::checkpoint_numbers numbers_in(const Dataset& file) {
  grid::checkpoint_numbers numbers;
  std::array<char, NC_MAX_NAME + 1> name{};
  for (int at = 0; nc_inq_attname(file.id(), NC_GLOBAL, at, name.data()) == NC_NOERR; ++at) {
    const std::vector<double> values = file.numbers(NC_GLOBAL, name.data());
    if (std::string_view(name.data()).starts_with(number_prefix) && !values.empty()) {
      numbers[name.data() + number_prefix.size()] = values.front();
    }
  }
  return numbers;
}

/// Grids with the same counts may still differ in their spacing, origin or system.
void require_same_places(const Dataset& file, const Coordinate& wanted) {
  const int variable = file.variable(wanted.name);
  const std::vector<double> places = wanted.values();
  std::vector<double> saved(places.size());
  const auto is_near = [](double one, double other) {
    return std::abs(one - other) <= 1e-9 * (1 + std::abs(one));
  };
  const std::vector<Dimension> along = file.dimensions_of(variable);
  if (along.size() == 1 && along.front().size == saved.size()) {
    Dataset::check_read(nc_get_var_double(file.id(), variable, saved.data()), wanted.name);
  }
  if (file.text(variable, "units") != wanted.attributes.at("units") ||
      !std::ranges::equal(saved, places, is_near)) {
    throw error("it is of another grid: its coordinate " + wanted.name +
                " differs from the field's");
  }
}

std::vector<std::byte> saved_values(const Dataset& file, const Field& field) {
  const int variable = file.variable(field.name);
  const Description wanted = field.describe();
  const std::string layout = file.text(variable, "heddle_layout");
  if (layout != wanted.layout ||
      !std::ranges::equal(file.dimensions_of(variable), wanted.dimensions, {}, &Dimension::size,
                          &Dimension::size)) {
    throw error("its " + field.name + " is of " + layout + ", and the field is of " +
                wanted.layout);
  }
  for (const Coordinate& each : wanted.coordinates) {
    require_same_places(file, each);
  }
  int type = 0;
  check_netcdf(nc_inq_vartype(file.id(), variable, &type));
  if (type != netcdf_type_of(field.type)) {
    throw error("its " + field.name + " has another precision than the field");
  }
  std::vector<std::byte> values(field.whole_bytes());
  Dataset::check_read(nc_get_var(file.id(), variable, values.data()), field.name);
  return values;
}

/// A name goes with its values, so after a swap the names alone would restore each field into the
/// other. Variables are numbered in the order in which they were saved.
void require_same_order(const Dataset& file, std::span<Field* const> fields) {
  const auto is_reversed = [&](const Field* first, const Field* second) {
    return file.variable(first->name) > file.variable(second->name);
  };
  if (const auto pair = std::ranges::adjacent_find(fields, is_reversed); pair != fields.end()) {
    throw error("it has " + pair[1]->name + " before " + pair[0]->name +
                "; list the fields as they were saved, and if the model swaps them, use copy");
  }
}

/// Collective. Every node gets those of node 0.
grid::checkpoint_numbers shared_numbers(const arrays::Party& party, const node_grid& nodes,
                                        const grid::checkpoint_numbers& of_leader) {
  grid::checkpoint_numbers numbers;
  auto next = of_leader.begin();
  for (std::size_t left = nodes.broadcast(of_leader.size()); left > 0; --left) {
    const auto [name, value] = party.leads() ? *next++ : grid::checkpoint_numbers::value_type();
    const std::string its_name = party.shared(name);
    numbers[its_name] = nodes.broadcast(value);
  }
  return numbers;
}

}  // namespace
}  // namespace heddle::grids

namespace heddle::grid {

void write_checkpoint(const std::filesystem::path& path, const fields& saved,
                      const checkpoint_numbers& numbers) {
  grids::write_new_file(path, grids::fields_for_file(saved), [&](const grids::Dataset& file) {
    grids::annotate_checkpoint(file, numbers);
  });
}

checkpoint_numbers read_checkpoint(const std::filesystem::path& path,
                                   const changed_fields& restored) {
  const std::vector<grids::Field*> all =
      grids::fields_for_file(fields(restored.begin(), restored.end()));
  const node_grid& nodes = all.front()->domain.nodes;
  arrays::Party party(nodes, "read", path);
  std::vector<std::vector<std::byte>> values(all.size());
  checkpoint_numbers numbers;
  if (party.leads()) {
    party.attempt([&] {
      const grids::Dataset file = grids::Dataset::to_read(path);
      grids::require_checkpoint(file);
      grids::require_same_order(file, all);
      numbers = grids::numbers_in(file);
      for (std::size_t at = 0; at < all.size(); ++at) {
        values[at] = grids::saved_values(file, *all[at]);
      }
    });
  }
  party.agree();
  for (std::size_t at = 0; at < all.size(); ++at) {
    all[at]->scatter(std::exchange(values[at], {}));
  }
  return grids::shared_numbers(party, nodes, numbers);
}

}  // namespace heddle::grid
