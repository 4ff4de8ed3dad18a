// What the parts of the OmpSs translator share.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "ompss/uses.hpp"
#include "unit.hpp"

namespace heddle::directives::ompss {

/// What the command line says of OpenCL's sources.
struct KernelSources {
  std::vector<std::filesystem::path> files;
  std::vector<std::filesystem::path> folders;
  std::vector<std::string> definitions;  // As for -D.
};

struct Context {
  [[nodiscard]] const Tree& tree() const { return unit.tree(); }
  [[nodiscard]] bool is_c() const { return unit.reading.language == Language::c; }

  Unit& unit;
  const KernelSources& kernel_sources;
  GlobalUses globals{unit.tree()};
  std::vector<std::string> sites{};  // Each one's initialiser.
  Code preamble{};
  std::vector<std::filesystem::path> kernel_files{};
  bool has_cuda_tasks = false;
  ByEntity<bool> function_tasks{};
  std::set<const Node*> parallel_regions{};
};

}  // namespace heddle::directives::ompss
