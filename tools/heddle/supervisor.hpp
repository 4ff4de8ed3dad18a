#pragma once

#include <optional>
#include <string>
#include <vector>

namespace heddle::tool {

/// Runs the program as a child, passes signals on to it, and gives the status that a shell would.
/// After `timeout` seconds its processes explain themselves, and are ended.
int supervise(const std::vector<std::string>& command, std::optional<double> timeout,
              bool keeps_standard_output);

/// The same in place of this process. It returns only if that fails.
int become_or_explain(const std::vector<std::string>& command);

}  // namespace heddle::tool
