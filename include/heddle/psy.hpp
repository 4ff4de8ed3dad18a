// The generator behind `heddle psy`, as a library. docs/psy.md is its manual.
#pragma once

#include <heddle/detail/config.hpp>
#include <heddle/error.hpp>
#include <heddle/grid/loop.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::psy {

class Model;
class Plan;

using grid::loop;

/// A fault in one of the user's files. Its text starts with the file and the line.
class HEDDLE_API source_error : public error {
 public:
  explicit source_error(const std::string& message);
};

struct options {
  std::string api = "gocean";  // Or "dynamo0.1".
  std::vector<std::string> kernel_directories{};
  std::vector<std::string> include_directories{};
  std::vector<std::string> definitions{};  // NAME or NAME=VALUE, for the preprocessor.
  std::optional<bool> is_distributed{};    // By default, only for GOcean.
};

/// One invoke's loops. It is a handle, and is valid while its model lasts. No transformation
/// changes a result. One that is not legal throws `heddle::error`, and changes nothing.
class HEDDLE_API schedule {
 public:
  [[nodiscard]] std::string view() const;

  /// Makes one loop of these two, and of all between them.
  schedule& fuse(const loop& first, const loop& last);
  /// The same across stencils: a kernel runs as many rows behind as it needs.
  schedule& fuse_shifted(const loop& first, const loop& last);
  /// Moves a loop so that it has this number.
  schedule& reorder(const loop& moved, int number);
  schedule& tile(const loop& which, int x, int y);
  schedule& explicit_bounds(const loop& which);
  schedule& inline_kernels(const loop& which);
  schedule& drop_temporaries(const loop& which);
  schedule& colour(const loop& which);
  schedule& openmp(const loop& which);
  schedule& openacc(const loop& which);
  /// Takes every step that is legal and pays on CPUs.
  schedule& optimise();

  /// Takes back the last transformation that still stands.
  schedule& undo();

 private:
  friend class model;

  explicit schedule(Plan& plan) noexcept : plan_(&plan) {}

  Plan* plan_;
};

/// An algorithm file, with its kernels.
class HEDDLE_API model {
 public:
  /// Throws `source_error`, or `heddle::error` for a bad option or a file that cannot be read.
  explicit model(const std::string& algorithm_file, const options& wanted = {});
  model(model&&) noexcept;
  model& operator=(model&&) noexcept;
  ~model();

  /// Each is a whole message, with its file and its line.
  [[nodiscard]] const std::vector<std::string>& warnings() const;

  /// The Fortran files that it has read, without those that they include.
  [[nodiscard]] std::vector<std::string> sources() const;

  /// Their names, in the order of the file.
  [[nodiscard]] std::vector<std::string> invokes() const;
  /// The name may lack its "invoke_".
  [[nodiscard]] schedule invoke(std::string_view name);

  /// Throws `source_error`, and then changes nothing.
  void apply_recipe(const std::string& file);

  [[nodiscard]] std::string algorithm() const;
  [[nodiscard]] std::string layer() const;

 private:
  [[nodiscard]] Model& state() const;

  std::unique_ptr<Model> state_;
};

}  // namespace heddle::psy
