// An open netCDF file, on one rank. Its errors are to follow the file's name.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "grid/domain.hpp"

namespace heddle::grids {

/// Throws `heddle::error` with netCDF's words, after what it was about.
void check_netcdf(int code, const std::string& about = "");

int netcdf_type_of(ElementType type) noexcept;

/// netCDF is not safe for threads, so only one has files open at a time.
class Dataset {
 public:
  static Dataset to_read(const std::filesystem::path& path);
  static Dataset to_extend(const std::filesystem::path& path);
  /// `largest` is the most bytes that a variable has, at one time.
  static Dataset to_create(const std::filesystem::path& path, std::size_t largest);

  ~Dataset();
  Dataset(const Dataset&) = delete;
  Dataset& operator=(const Dataset&) = delete;

  [[nodiscard]] int id() const noexcept { return id_; }
  /// A writer must call it, to learn of a failure.
  void close();

  /// Throws `heddle::error` with the names that it has.
  [[nodiscard]] int variable(const std::string& name) const;
  [[nodiscard]] std::vector<Dimension> dimensions_of(int variable) const;

  // Attributes. They are empty if it has none of that name and kind.
  [[nodiscard]] std::string text(int variable, const char* name) const;
  [[nodiscard]] std::vector<double> numbers(int variable, const char* name) const;
  void set_text(int variable, const std::string& name, const std::string& value) const;

  /// For the result of reading values.
  static void check_read(int code, const std::string& variable);

 private:
  explicit Dataset(const auto& open);

  std::unique_lock<std::mutex> lock_;
  std::shared_ptr<void> mapping_;
  int id_ = -1;
};

}  // namespace heddle::grids
