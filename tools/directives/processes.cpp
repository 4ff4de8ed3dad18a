#include "processes.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <sstream>
#include <system_error>

#include "files/programs.hpp"

namespace heddle::directives {

namespace fs = std::filesystem;

Command words_of(std::string_view list) {
  Command words;
  std::istringstream stream{std::string(list)};
  for (std::string word; std::getline(stream, word, ';');) {
    words.push_back(word);
  }
  return words;
}

int run(const Command& command, const std::optional<fs::path>& log) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) {
    words.push_back(const_cast<char*>(word.c_str()));
  }
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (log) {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log->c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  }
  pid_t child = 0;
  const int fault = posix_spawnp(&child, words.front(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (fault != 0) {
    throw std::system_error(fault, std::generic_category(), "cannot run " + command.front());
  }
  // Ctrl-C reaches the compiler too, and this process must outlive it to clear up.
  const auto usual = std::signal(SIGINT, SIG_IGN);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  std::signal(SIGINT, usual);
  return files::status_for_shell(status);
}

std::optional<fs::path> real_program(const std::string& name) {
  const fs::path found = files::find_program(name);
  return found.empty() ? std::nullopt : std::optional(fs::canonical(found));
}

ScratchFolder::ScratchFolder() {
  std::string name = fs::absolute(fs::temp_directory_path() / "heddle-XXXXXX");
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot make a folder like " + name);
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace heddle::directives
