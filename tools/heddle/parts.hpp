// A part may have been left out of the build, or be in a package that is not installed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "build.hpp"

namespace heddle::tool {

[[nodiscard]] bool is_installed(const build::Part& part);

/// Why a part is not installed and what to do, as in "it is ...".
std::string remedy_for(const build::Part& part);

/// Replaces this process with the part's program. `name` is as in `heddle info`.
[[noreturn]] void run_part(std::string_view name, std::vector<std::string> words);

}  // namespace heddle::tool
