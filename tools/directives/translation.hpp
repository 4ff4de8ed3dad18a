// From one of the user's sources to the files that their compiler gets.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "command_line.hpp"

namespace heddle::directives {

struct Translation {
  std::string path;  // The user's own, if nothing has changed.
  bool needs_openmp = false;
  /// For the compiler's list of dependences: the name that it sees, and the user's.
  std::map<std::string, std::string> aliases{};
  std::vector<std::filesystem::path> kernel_files{};
};

/// `reading` lacks only what the dialect adds. The files go to `folder`. Throws Fault.
[[nodiscard]] Translation translate(const CommandLine& line, Reading reading,
                                    const std::filesystem::path& folder);

/// Makes a file from -MD name the user's files.
void correct_dependences(const std::filesystem::path& file, const Translation& translation);

}  // namespace heddle::directives
