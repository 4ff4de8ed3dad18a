#include "parts.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <heddle/error.hpp>

#include "files/programs.hpp"

namespace heddle::tool {

bool is_installed(const build::Part& part) {
  if (!part.missing.empty()) {
    return false;
  }
  if (!part.loads.empty()) {
    return dlopen(std::string(part.loads).c_str(), RTLD_LAZY | RTLD_LOCAL) != nullptr;
  }
  return part.file.empty() || exists(files::installed(part.file));
}

std::string remedy_for(const build::Part& part) {
  return part.missing.empty() ? fmt::format("not installed; install the package {}", part.package)
                              : fmt::format("left out; install {}, and build again", part.missing);
}

void run_part(std::string_view name, std::vector<std::string> words) {
  const build::Part& part = *std::ranges::find(build::parts, name, &build::Part::name);
  if (!is_installed(part)) {
    throw error(fmt::format("`{}` is {}", name, remedy_for(part)));
  }
  const std::string program = files::installed(part.file);
  words.insert(words.begin(), program);
  throw error(fmt::format("cannot run {}: {}", program, files::become(words).message()));
}

}  // namespace heddle::tool
