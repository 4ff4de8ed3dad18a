#include <fmt/format.h>

#include <algorithm>
#include <heddle/error.hpp>

#include "build.hpp"
#include "commands.hpp"
#include "process.hpp"

namespace heddle::tool {

void run_tool(std::string_view part, std::string_view program, std::vector<std::string> words) {
  const std::string_view missing =
      std::ranges::find(build::parts, part, &build::Part::name)->missing;
  if (!missing.empty()) {
    throw error(fmt::format("`{}` was not built; install {}, and build again", part, missing));
  }
  const std::string path = installed(build::demos_from_bin) / "tools" / program;
  words.insert(words.begin(), path);
  throw error(fmt::format("cannot run {}: {}", path, become(words).message()));
}

}  // namespace heddle::tool
