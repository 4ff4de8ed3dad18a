#include <fmt/format.h>

#include <algorithm>
#include <heddle/error.hpp>

#include "build.hpp"
#include "commands.hpp"
#include "parts.hpp"

namespace heddle::tool {
namespace {

constexpr std::string_view prefix = "demo ";

}  // namespace

std::string demo_names() {
  std::vector<std::string_view> names;
  for (const build::Part& part : build::parts) {
    if (part.name.starts_with(prefix)) {
      names.push_back(part.name.substr(prefix.size()));
    }
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

void run_demo(const std::string& name, std::vector<std::string> arguments) {
  const auto* part =
      std::ranges::find(build::parts, std::string(prefix) + name, &build::Part::name);
  if (part == build::parts.end()) {
    throw error(fmt::format("there is no demo \"{}\"; the demos are {}", name, demo_names()));
  }
  run_part(part->name, std::move(arguments));
}

}  // namespace heddle::tool
