#include "grid/files/conventions.hpp"

#include <netcdf.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace heddle::grids {
namespace {

std::string lowered(std::string text) {
  std::ranges::transform(text, text.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return text;
}

bool is_unlimited(const Dataset& file, const std::string& dimension) {
  int unlimited = -1;
  int number = -2;
  nc_inq_unlimdim(file.id(), &unlimited);
  nc_inq_dimid(file.id(), dimension.c_str(), &number);
  return number == unlimited;
}

/// What a writer that sets no `_FillValue` leaves where it has not written. Bytes have none.
std::vector<double> default_fills(int type) {
  const std::map<int, double> fills{{NC_SHORT, NC_FILL_SHORT},
                                    {NC_USHORT, NC_FILL_USHORT},
                                    {NC_INT, NC_FILL_INT},
                                    {NC_UINT, NC_FILL_UINT},
                                    {NC_INT64, static_cast<double>(NC_FILL_INT64)},
                                    {NC_UINT64, static_cast<double>(NC_FILL_UINT64)},
                                    {NC_FLOAT, NC_FILL_FLOAT},
                                    {NC_DOUBLE, NC_FILL_DOUBLE}};
  return fills.contains(type) ? std::vector{fills.at(type)} : std::vector<double>{};
}

Along along_by_name(const std::string& name) {
  if (name.starts_with("time")) {
    return Along::time;
  }
  if (name == "x" || name.starts_with("lon")) {
    return Along::x;
  }
  if (name == "y" || name.starts_with("lat")) {
    return Along::y;
  }
  const bool is_vertical =
      name == "z" || name.starts_with("lev") || name.starts_with("depth") || name == "height";
  return is_vertical ? Along::z : Along::unknown;
}

/// `text` gives an attribute of the coordinate.
Along along_by_attributes(const auto& text) {
  const std::string axis = text("axis");
  const std::string units = text("units");
  const std::string name = text("standard_name");
  if (axis == "t" || units.find(" since ") != std::string::npos) {
    return Along::time;
  }
  if (axis == "x" || units == "degrees_east" || name == "longitude" ||
      name == "projection_x_coordinate") {
    return Along::x;
  }
  if (axis == "y" || units == "degrees_north" || name == "latitude" ||
      name == "projection_y_coordinate") {
    return Along::y;
  }
  return axis == "z" || !text("positive").empty() ? Along::z : Along::unknown;
}

}  // namespace

AxisMeaning meaning_of(const Dataset& file, const Dimension& dimension) {
  AxisMeaning meaning{along_by_name(lowered(dimension.name)), is_unlimited(file, dimension.name)};
  int axis = 0;
  if (nc_inq_varid(file.id(), dimension.name.c_str(), &axis) != NC_NOERR ||
      file.dimensions_of(axis).size() != 1) {
    return meaning;
  }
  const auto text = [&](const char* attribute) { return lowered(file.text(axis, attribute)); };
  if (const Along stated = along_by_attributes(text); stated != Along::unknown) {
    meaning.along = stated;
  }
  std::array<double, 2> first{};
  const std::size_t start = 0;
  const std::size_t count = first.size();
  if (nc_get_vara_double(file.id(), axis, &start, &count, first.data()) == NC_NOERR) {
    meaning.falls = text("positive") == "down" ? first[1] > first[0] : first[1] < first[0];
  }
  return meaning;
}

Packing::Packing(const Dataset& file, int variable) {
  int type = 0;
  std::size_t size = 0;
  check_netcdf(nc_inq_vartype(file.id(), variable, &type));
  check_netcdf(nc_inq_type(file.id(), type, nullptr, &size));
  if (lowered(file.text(variable, "_Unsigned")) == "true") {
    wrap_ = std::ldexp(1.0, 8 * static_cast<int>(size));
  }
  const auto number = [&](const char* name, std::size_t at = 0) {
    const std::vector<double> all = file.numbers(variable, name);
    return at < all.size() ? std::optional(all[at]) : std::nullopt;
  };
  scale_ = number("scale_factor");
  offset_ = number("add_offset");
  least_ = number("valid_min") ? number("valid_min") : number("valid_range", 0);
  most_ = number("valid_max") ? number("valid_max") : number("valid_range", 1);
  missing_marks_ =
      number("_FillValue") ? file.numbers(variable, "_FillValue") : default_fills(type);
  for (const double mark : file.numbers(variable, "missing_value")) {
    missing_marks_.push_back(type == NC_FLOAT ? static_cast<float>(mark) : mark);
  }
}

double Packing::without_sign(double stored) const { return stored < 0 ? stored + wrap_ : stored; }

std::optional<double> Packing::unpack(double stored) const {
  double value = without_sign(stored);
  const bool is_invalid =
      (least_ && value < without_sign(*least_)) || (most_ && value > without_sign(*most_));
  if (std::isnan(stored) || is_invalid || std::ranges::count(missing_marks_, stored) > 0) {
    return std::nullopt;
  }
  value *= scale_.value_or(1);
  return offset_ ? value + *offset_ : value;
}

}  // namespace heddle::grids
