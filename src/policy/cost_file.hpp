// Keeps timings between runs. docs/policies.md gives the format.
#pragma once

#include <filesystem>

#include "policy/costs.hpp"

namespace heddle::policy {

/// A file that does not exist has none. Throws `heddle::error` if it is damaged or unreadable.
Costs load_costs(const std::filesystem::path& file);

/// Adds what this process has learned to what the file has by now. Other processes may do so at the
/// same time. Throws `heddle::error` and leaves the file as it was, if it cannot.
void save_costs(const Costs& costs, const std::filesystem::path& file);

}  // namespace heddle::policy
