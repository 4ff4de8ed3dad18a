#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace heddle::tool {

/// A part of the install that this command belongs to, wherever that has been moved.
inline std::filesystem::path installed(std::string_view from_bin) {
  const std::filesystem::path bin = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  return (bin / from_bin).lexically_normal();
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

}  // namespace heddle::tool
