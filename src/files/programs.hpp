// Finding and starting programs, for the tools.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace heddle::files {

/// A part of the install that this command belongs to, wherever that has been moved.
inline std::filesystem::path installed(std::string_view from_bin) {
  const std::filesystem::path bin = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  return (bin / from_bin).lexically_normal();
}

/// The file that `execvp` would run. Empty if there is none.
inline std::filesystem::path find_program(const std::string& name) {
  const char* const path = std::getenv("PATH");
  const char* const usual = path != nullptr ? path : "/bin:/usr/bin";
  std::istringstream folders(name.find('/') != std::string::npos ? "." : usual);
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::filesystem::path file = std::filesystem::path(folder) / name;
    if (access(file.c_str(), X_OK) == 0 && is_regular_file(file)) {
      return file;
    }
  }
  return {};
}

/// From what waitpid gives.
inline int status_for_shell(int status) {
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/// Replaces this process, so that signals and the exit status are the program's own. It returns
/// only if that fails.
[[nodiscard]] inline std::error_code become(std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) {
    words.push_back(word.data());
  }
  words.push_back(nullptr);
  execvp(words.front(), words.data());
  return {errno, std::generic_category()};
}

}  // namespace heddle::files
