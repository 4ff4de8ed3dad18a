#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <heddle/error.hpp>

#include "build.hpp"
#include "commands.hpp"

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
  if (!part->missing.empty()) {
    throw error(
        fmt::format("the demo {} was not built; install {}, and build again", name, part->missing));
  }
  const std::filesystem::path bin = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  std::string program = (bin / build::demos_from_bin / name).lexically_normal();
  std::vector<char*> words{program.data()};
  for (std::string& argument : arguments) {
    words.push_back(argument.data());
  }
  words.push_back(nullptr);
  execv(program.c_str(), words.data());
  throw error(fmt::format("cannot run {}: {}", program, std::generic_category().message(errno)));
}

}  // namespace heddle::tool
