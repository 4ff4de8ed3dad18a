// Reading a field from a file that any program may have written. Node 0 reads it, and scatters it.
#include <netcdf.h>

#include <cmath>
#include <cstring>
#include <heddle/error.hpp>
#include <heddle/grid/netcdf.hpp>

#include "array/party.hpp"
#include "grid/files/conventions.hpp"

namespace heddle::grids {
namespace {

std::string shape_text(std::span<const Dimension> dimensions, bool with_external) {
  std::string text;
  for (const Dimension& each : dimensions) {
    const std::size_t size = each.size - (with_external ? 0 : 2 * each.external);
    text += (text.empty() ? "" : ", ") + each.name + " = " + std::to_string(size);
  }
  return "(" + text + ")";
}

/// One variable, as it fits one field.
class InputVariable {
 public:
  InputVariable(const Dataset& file, std::string name, const Field& field)
      : file_(file),
        name_(std::move(name)),
        id_(file.variable(name_)),
        found_(file.dimensions_of(id_)),
        wanted_(field.describe().dimensions),
        has_time_(!found_.empty() && is_time(meaning_of(file, found_.front()))) {
    const std::string layout = file.text(id_, "heddle_layout");
    if (!layout.empty() && layout != field.describe().layout) {
      throw error("its " + name_ + " is of " + layout + ", and the field is of " +
                  field.describe().layout);
    }
    match_shape();
    require_rising_axes();
  }

  /// In the file's order, and in the units that it means.
  [[nodiscard]] std::vector<double> read(const grid::netcdf_input& what) const {
    std::vector<std::size_t> starts(found_.size());
    std::vector<std::size_t> counts;
    std::size_t total = 1;
    for (const Dimension& each : found_) {
      counts.push_back(has_time_ && counts.empty() ? 1 : each.size);
      total *= counts.back();
    }
    starts.front() = record(what.time);
    std::vector<double> values(total);
    Dataset::check_read(
        nc_get_vara_double(file_.id(), id_, starts.data(), counts.data(), values.data()), name_);
    unpack(values, what.missing);
    return values;
  }

  /// From a value's place in the file to that in a snapshot.
  [[nodiscard]] std::size_t place_of(std::size_t at) const {
    std::size_t place = 0;
    std::size_t stride = 1;
    for (std::size_t d = wanted_.size(); d-- > 0;) {
      const std::size_t skipped = has_external_ ? 0 : wanted_[d].external;
      const std::size_t size = wanted_[d].size - (2 * skipped);
      place += ((at % size) + skipped) * stride;
      at /= size;
      stride *= wanted_[d].size;
    }
    return place;
  }

 private:
  /// An unlimited dimension with no known meaning is time, unless the field needs it.
  [[nodiscard]] bool is_time(const AxisMeaning& first) const {
    return first.along == Along::time ||
           (first.along == Along::unknown && first.is_unlimited && found_.size() > wanted_.size());
  }

  [[nodiscard]] std::span<const Dimension> in_space() const {
    return std::span(found_).subspan(has_time_ ? 1 : 0);
  }

  void match_shape() {
    const auto internal = [](const Dimension& each) { return each.size - (2 * each.external); };
    has_external_ = std::ranges::equal(in_space(), wanted_, {}, &Dimension::size, &Dimension::size);
    if (!has_external_ &&
        !std::ranges::equal(in_space(), wanted_, {}, &Dimension::size, internal)) {
      const std::string all = shape_text(wanted_, true);
      const std::string inner = shape_text(wanted_, false);
      throw error("its " + name_ + " has the shape " + shape_text(found_, true) +
                  ", and the field has " + all +
                  (inner == all ? "" : ", or " + inner + " without its external points"));
    }
  }

  /// A map that is transposed or upside down would fit, and be wrong.
  void require_rising_axes() const {
    if (wanted_.size() < 2) {
      return;
    }
    for (const Dimension& each : in_space()) {
      const AxisMeaning meaning = meaning_of(file_, each);
      if (meaning.falls) {
        throw error("its coordinate " + each.name +
                    " falls, and a grid's run east, north and up; reverse it");
      }
      if (meaning.along != Along::unknown &&
          meaning.along != static_cast<Along>(&found_.back() - &each)) {
        throw error("its " + name_ + " has the dimensions " + shape_text(found_, true) + ", but " +
                    each.name + " is out of place in (time, z, y, x); transpose it");
      }
    }
  }

  [[nodiscard]] std::size_t record(int time) const {
    const auto count = static_cast<std::int64_t>(has_time_ ? found_.front().size : 1);
    if (time >= count || time < -count) {
      throw error("its " + name_ + " has " + arrays::counted(count, "time") + ", and so no time " +
                  std::to_string(time));
    }
    return static_cast<std::size_t>(time < 0 ? count + time : time);
  }

  void unpack(std::span<double> values, std::optional<double> missing) const {
    const Packing packing(file_, id_);
    for (double& value : values) {
      if (const std::optional<double> meant = packing.unpack(value)) {
        value = *meant;
      } else if (missing) {
        value = *missing;
      } else {
        throw error("its " + name_ + " has missing values, the first at position " +
                    std::to_string(&value - values.data()) +
                    "; say what they become, as in {.missing = 0}");
      }
    }
  }

  const Dataset& file_;
  std::string name_;
  int id_;
  std::vector<Dimension> found_;
  std::vector<Dimension> wanted_;
  bool has_time_;
  bool has_external_ = true;
};

void store_as(const Field& field, double value, std::byte* place) {
  const auto store = [place](auto converted) { std::memcpy(place, &converted, sizeof converted); };
  if (field.type == ElementType::float64) {
    store(value);
  } else if (field.type == ElementType::float32) {
    store(static_cast<float>(value));
  } else if (value == std::trunc(value) && std::abs(value) < 0x1p31) {
    store(static_cast<int>(value));
  } else {
    throw error("it has the value " + std::to_string(value) + ", and " + field.name + " holds int");
  }
}

}  // namespace
}  // namespace heddle::grids

namespace heddle::grid {

void read_netcdf(const std::filesystem::path& path, any_field& into, const netcdf_input& what) {
  grids::Field& field = grids::Field::of(into);
  arrays::Party party(field.domain.nodes, "read", path);
  std::vector<std::byte> all(party.leads() ? field.whole_bytes() : 0);
  field.gather(all);  // The file may lack the external points.
  if (party.leads()) {
    party.attempt([&] {
      const grids::Dataset file = grids::Dataset::to_read(path);
      const grids::InputVariable variable(file, what.variable.empty() ? field.name : what.variable,
                                          field);
      const std::vector<double> values = variable.read(what);
      for (std::size_t at = 0; at < values.size(); ++at) {
        grids::store_as(field, values[at],
                        &all[variable.place_of(at) * grids::size_of(field.type)]);
      }
    });
  }
  party.agree();
  field.scatter(all);
}

}  // namespace heddle::grid
