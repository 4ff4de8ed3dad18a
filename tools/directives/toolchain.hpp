// The flags that Heddle adds, for the user's compiler and for the parser.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "command_line.hpp"
#include "processes.hpp"

namespace heddle::directives {

class Toolchain {
 public:
  Toolchain(const CommandLine& line, std::filesystem::path scratch);

  /// Whether the compiler that was asked for is nvcc.
  [[nodiscard]] bool is_nvcc() const;
  /// Throws std::runtime_error if there is none.
  [[nodiscard]] std::string nvcc() const;

  [[nodiscard]] Command compile_flags(bool for_nvcc, bool needs_openmp) const;
  [[nodiscard]] Command link_flags() const;
  /// All but what the dialect adds.
  [[nodiscard]] Reading reading_of(const Argument& source) const;

 private:
  [[nodiscard]] Command dialect_flags() const;
  [[nodiscard]] std::vector<std::filesystem::path> compilers_folders(Language language) const;

  const CommandLine& line_;
  std::filesystem::path scratch_;
  std::optional<std::filesystem::path> cuda_;  // The toolkit's root.
};

}  // namespace heddle::directives
