// `--ompss`. docs/ompss.md says what is accepted, and src/openmp/ompss what the result calls.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "ompss/context.hpp"

namespace heddle::directives::ompss {

/// Whether `#pragma omp NAME` means what it does in OpenMP, and needs nothing added.
[[nodiscard]] bool is_left_to_openmp(std::string_view name);

/// Changes the unit's files, or throws Fault. Returns the OpenCL sources that it has read.
std::vector<std::filesystem::path> translate(Unit& unit, const KernelSources& sources);

}  // namespace heddle::directives::ompss
