// Fields in netCDF files, which follow the CF conventions. Every rank calls these, and if one
// finds a fault with the file, all throw `heddle::error`.
#pragma once

#include <filesystem>
#include <functional>
#include <heddle/grid/field.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace heddle {

namespace grids {
class History;
}

namespace grid {

/// Fields of one grid or mesh, as in `{p, u, v}`. Each is a variable under its own name.
using fields = std::vector<std::reference_wrapper<const any_field>>;
using changed_fields = std::vector<std::reference_wrapper<any_field>>;

/// It replaces an old file only when the new one is complete.
HEDDLE_API void write_netcdf(const std::filesystem::path& path, const fields& written);

/// Sets a field from the variable with its name, or with the one given. If the variable has a
/// time, the last one is read. A missing value is an error unless `missing` says what it becomes.
struct netcdf_input {
  std::string variable{};
  int time = -1;  // Counted from 0, or back from -1.
  std::optional<double> missing{};
};
HEDDLE_API void read_netcdf(const std::filesystem::path& path, any_field& into,
                            const netcdf_input& what = {});

/// A file that gains the same fields at one time after another. It can be read between them.
class HEDDLE_API netcdf_history {
 public:
  explicit netcdf_history(const std::filesystem::path& path,
                          std::string time_units = "seconds since 2000-01-01 00:00:00");
  netcdf_history(netcdf_history&&) noexcept;
  netcdf_history& operator=(netcdf_history&&) noexcept;
  ~netcdf_history();

  /// The first call replaces an old file.
  void append(double time, const fields& written);

 private:
  std::unique_ptr<grids::History> state_;
};

/// What else a model needs to go on, such as its step.
using checkpoint_numbers = std::map<std::string, double>;

/// However it is interrupted, the path has the last checkpoint or this one, whole.
HEDDLE_API void write_checkpoint(const std::filesystem::path& path, const fields& saved,
                                 const checkpoint_numbers& numbers = {});

/// On any number of ranks, it gives the fields the very bits that they had. If the file is
/// refused, no field has changed.
HEDDLE_API checkpoint_numbers read_checkpoint(const std::filesystem::path& path,
                                              const changed_fields& restored);

}  // namespace grid
}  // namespace heddle
