#include "grid/files/output.hpp"

#include <netcdf.h>

#include <cmath>
#include <heddle/error.hpp>
#include <optional>

#include "array/files.hpp"
#include "array/party.hpp"
#include "files/draft.hpp"

namespace heddle::grids {
namespace {

namespace fs = std::filesystem;

/// Defines variables, and then writes their coordinates.
class Definer {
 public:
  explicit Definer(const Dataset& file) : file_(file) {
    file.set_text(NC_GLOBAL, "Conventions", "CF-1.8");
  }

  void add_time(const std::string& units) {
    leading_ = {dimension({"time", NC_UNLIMITED})};
    const int time = define("time", NC_DOUBLE, leading_);
    file_.set_text(time, "standard_name", "time");
    file_.set_text(time, "axis", "T");
    file_.set_text(time, "units", units);
  }

  void add(const Field& field) {
    const Description description = field.describe();
    std::vector<int> dimensions = leading_;
    for (const Dimension& each : description.dimensions) {
      dimensions.push_back(dimension(each));
    }
    std::string auxiliary;
    for (const Coordinate& each : description.coordinates) {
      auxiliary += each.name == each.dimension ? "" : (auxiliary.empty() ? "" : " ") + each.name;
      add(each);
    }
    const int variable = define(field.name, netcdf_type_of(field.type), dimensions);
    for (const auto& [name, value] : {std::pair{"long_name", field.name},
                                      {"units", field.units},
                                      {"coordinates", auxiliary},
                                      {"heddle_layout", description.layout}}) {
      if (!value.empty()) {
        file_.set_text(variable, name, value);
      }
    }
  }

  void finish() const {
    check_netcdf(nc_enddef(file_.id()));
    for (const auto& [name, values] : coordinates_) {
      check_netcdf(nc_put_var_double(file_.id(), file_.variable(name), values().data()), name);
    }
  }

 private:
  [[nodiscard]] int dimension(const Dimension& wanted) const {
    int number = 0;
    if (nc_inq_dimid(file_.id(), wanted.name.c_str(), &number) != NC_NOERR) {
      check_netcdf(nc_def_dim(file_.id(), wanted.name.c_str(), wanted.size, &number), wanted.name);
    }
    return number;
  }

  [[nodiscard]] int define(const std::string& name, int type, const std::vector<int>& along) const {
    int variable = 0;
    const int code = nc_def_var(file_.id(), name.c_str(), type, static_cast<int>(along.size()),
                                along.data(), &variable);
    if (code == NC_ENAMEINUSE) {
      throw error("the field \"" + name + "\" has the name of a coordinate; give it another");
    }
    check_netcdf(code, "the field \"" + name + "\"");
    return variable;
  }

  void add(const Coordinate& coordinate) {
    if (coordinates_.try_emplace(coordinate.name, coordinate.values).second) {
      const int variable =
          define(coordinate.name, NC_DOUBLE, {dimension({coordinate.dimension, 0})});
      for (const auto& [name, value] : coordinate.attributes) {
        file_.set_text(variable, name, value);
      }
    }
  }

  const Dataset& file_;
  std::vector<int> leading_;
  std::map<std::string, std::function<std::vector<double>()>> coordinates_;
};

void define_file(const fs::path& path, std::span<Field* const> fields,
                 const std::optional<std::string>& time_units,
                 const std::function<void(const Dataset&)>& annotate) {
  std::size_t largest = 0;
  for (const Field* field : fields) {
    largest = std::max(largest, field->whole_bytes() / size_of(field->type) * sizeof(double));
  }
  Dataset file = Dataset::to_create(path, largest);
  Definer definer(file);
  if (time_units) {
    definer.add_time(*time_units);
  }
  std::ranges::for_each(fields, [&](const Field* field) { definer.add(*field); });
  annotate(file);
  definer.finish();
  file.close();
}

void put_values(const fs::path& path, const std::string& name, const void* values,
                std::optional<std::size_t> record) {
  Dataset file = Dataset::to_extend(path);
  nc_set_fill(file.id(), record ? NC_FILL : NC_NOFILL, nullptr);
  const int variable = file.variable(name);
  std::vector<std::size_t> counts;
  for (const Dimension& each : file.dimensions_of(variable)) {
    counts.push_back(record && counts.empty() ? 1 : each.size);
  }
  std::vector<std::size_t> starts(counts.size());
  starts.front() = record.value_or(0);
  check_netcdf(nc_put_vara(file.id(), variable, starts.data(), counts.data(), values), name);
  file.close();
}

/// Collective. The file is closed while a field is gathered, since that may run tasks.
void put_fields(arrays::Party& party, const fs::path& path, std::span<Field* const> fields,
                std::optional<std::size_t> record) {
  for (Field* field : fields) {
    std::vector<std::byte> values(party.leads() ? field->whole_bytes() : 0);
    field->gather(values);
    if (party.leads()) {
      party.attempt([&] { put_values(path, field->name, values.data(), record); });
    }
  }
}

/// Collective. `fill` gets the draft's path on node 0.
void replace_file(arrays::Party& party, const fs::path& path, const auto& define,
                  const auto& fill) {
  std::optional<arrays::SharedDraft> draft;
  if (party.leads()) {
    party.attempt([&] { define(draft.emplace(path, 1).path()); });
  }
  party.agree();
  fill(draft ? draft->path() : fs::path());
  if (party.leads()) {
    party.attempt([&] { draft->publish(files::Durability::on_disk); });
  }
  party.agree();
}

}  // namespace

std::vector<Field*> fields_for_file(
    std::span<const std::reference_wrapper<const grid::any_field>> given) {
  if (given.empty()) {
    throw error("a file needs at least one field");
  }
  std::vector<Field*> fields;
  for (const grid::any_field& handle : given) {
    Field& field = Field::of(handle);
    for (const Field* earlier : fields) {
      if (&earlier->domain != &field.domain) {
        throw error("a file is for one grid, but " + earlier->name + " and " + field.name +
                    " are fields of different ones");
      }
      if (earlier->name == field.name) {
        throw error("two of a file's fields have the name \"" + field.name + "\"");
      }
    }
    fields.push_back(&field);
  }
  return fields;
}

void write_new_file(const fs::path& path, std::span<Field* const> fields,
                    const std::function<void(const Dataset&)>& annotate) {
  arrays::Party party(fields.front()->domain.nodes, "write", path);
  replace_file(
      party, path, [&](const fs::path& draft) { define_file(draft, fields, {}, annotate); },
      [&](const fs::path& draft) { put_fields(party, draft, fields, std::nullopt); });
}

class History {
 public:
  History(const fs::path& path, std::string time_units)
      : path_(fs::absolute(path)), time_units_(std::move(time_units)) {}

  void append(double time, std::span<Field* const> fields) {
    if (!std::isfinite(time) || (records_ > 0 && time <= last_time_)) {
      throw error("cannot write " + path_.string() + ": each time must be finite and later than " +
                  "the one before, and this one is " + exact_text(time));
    }
    arrays::Party party(fields.front()->domain.nodes, "write", path_);
    const auto fill = [&](const fs::path& file) {
      put_fields(party, file, fields, records_);
      if (party.leads()) {
        party.attempt([&] { put_values(file, "time", &time, records_); });
      }
    };
    if (records_ == 0) {
      const auto define = [&](const fs::path& draft) {
        define_file(draft, fields, time_units_, [](const Dataset&) {});
      };
      replace_file(party, path_, define, fill);
      contents_ = contents_of(fields);
    } else if (contents_of(fields) == contents_) {
      fill(path_);
      party.agree();
    } else {
      throw error("cannot write " + path_.string() +
                  ": each time must have the fields of the first, in their order");
    }
    ++records_;
    last_time_ = time;
  }

 private:
  /// In order, since two fields that have been swapped have also swapped their names.
  using Contents = std::vector<std::tuple<std::string, ElementType, std::string>>;

  static Contents contents_of(std::span<Field* const> fields) {
    Contents contents;
    for (const Field* field : fields) {
      contents.emplace_back(field->name, field->type, field->describe().layout);
    }
    return contents;
  }

  fs::path path_;
  std::string time_units_;
  Contents contents_;
  std::size_t records_ = 0;
  double last_time_ = 0;
};

}  // namespace heddle::grids

namespace heddle::grid {

void write_netcdf(const std::filesystem::path& path, const fields& written) {
  grids::write_new_file(path, grids::fields_for_file(written), [](const grids::Dataset&) {});
}

netcdf_history::netcdf_history(const std::filesystem::path& path, std::string time_units)
    : state_(std::make_unique<grids::History>(path, std::move(time_units))) {}

netcdf_history::netcdf_history(netcdf_history&&) noexcept = default;
netcdf_history& netcdf_history::operator=(netcdf_history&&) noexcept = default;
netcdf_history::~netcdf_history() = default;

void netcdf_history::append(double time, const fields& written) {
  if (!state_) {
    throw error("a netcdf_history was used after it had been moved from");
  }
  state_->append(time, grids::fields_for_file(written));
}

}  // namespace heddle::grid
