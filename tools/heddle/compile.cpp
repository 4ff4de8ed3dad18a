#include <fmt/format.h>

#include <algorithm>
#include <heddle/error.hpp>

#include "build.hpp"
#include "commands.hpp"
#include "process.hpp"

namespace heddle::tool {

void run_compiler(std::vector<std::string> words) {
  const auto* part = std::ranges::find(build::parts, "heddle cc", &build::Part::name);
  if (!part->missing.empty()) {
    throw error(fmt::format("the compiler driver was not built; install {}, and build again",
                            part->missing));
  }
  const std::string program = installed(build::demos_from_bin) / "tools/compile";
  words.insert(words.begin(), program);
  throw error(fmt::format("cannot run {}: {}", program, become(words).message()));
}

}  // namespace heddle::tool
