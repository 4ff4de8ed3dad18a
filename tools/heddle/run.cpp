#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <heddle/error.hpp>
#include <ranges>

#include "build.hpp"
#include "commands.hpp"
#include "executable.hpp"
#include "platform/errors.hpp"
#include "process.hpp"

namespace heddle::tool {
namespace {

/// An RPATH beats LD_LIBRARY_PATH, but not a library that is already loaded under the name wanted.
/// src/openmp/library.cmake makes these.
constexpr std::array preloads{"heddle-openmp.so", "heddle-as-libomp.so.5", "heddle-as-libomp.so",
                              "heddle-as-libiomp5.so"};

void prepend(const char* variable, const std::string& item) {
  const char* old = std::getenv(variable);
  setenv(variable, (old != nullptr && *old != '\0' ? item + ":" + old : item).c_str(), 1);
}

void redirect_to(const std::filesystem::path& folder) {
  if (folder.native().find_first_of(":;") != std::string::npos) {
    throw error(
        fmt::format("the loader cannot search {}, since its path has a colon or a semicolon; "
                    "move the install",
                    folder.native()));
  }
  prepend("LD_LIBRARY_PATH", folder);
  // A space would split an item of LD_PRELOAD, which then has to rely on the search path.
  const bool has_space = folder.native().find(' ') != std::string::npos;
  for (const char* name : std::views::reverse(preloads)) {
    if (!std::filesystem::exists(folder / name)) {
      throw error(fmt::format("{} is missing; install Heddle again", (folder / name).native()));
    }
    prepend("LD_PRELOAD", has_space ? name : (folder / name).native());
  }
  // AddressSanitizer refuses to start unless it is the first library, but these replace nothing of
  // its own.
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

}  // namespace

int run_program(const std::vector<std::string>& command) {
  const std::string& name = command.front();
  redirect_to(installed(build::openmp_from_bin));
  if (const auto obstacle = obstacle_to_redirection(find_program(name))) {
    platform::warn(fmt::format("{} cannot be redirected to Heddle: {}", name, *obstacle));
  }
  const std::error_code fault = become(command);
  platform::warn(fmt::format("cannot run {}: {}", name, fault.message()));
  return fault == std::errc::no_such_file_or_directory ? 127 : 126;
}

}  // namespace heddle::tool
