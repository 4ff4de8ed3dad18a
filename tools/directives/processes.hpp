// Running a compiler. No argument ever passes through a shell.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace heddle::directives {

using Command = std::vector<std::string>;

/// Of one of CMake's lists.
[[nodiscard]] Command words_of(std::string_view list);

/// Gives the status that a shell would. Throws std::system_error if it cannot start.
/// With `log`, its output goes there.
int run(const Command& command, const std::optional<std::filesystem::path>& log = {});

/// Where the PATH has it, with its links followed.
[[nodiscard]] std::optional<std::filesystem::path> real_program(const std::string& name);

class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace heddle::directives
