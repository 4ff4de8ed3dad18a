// Other processes, as /proc shows them.
#pragma once

#include <fmt/format.h>
#include <sys/types.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace heddle::files {

/// A line of /proc/PID/status, or nothing if the process is gone.
inline std::string status_field(pid_t process, const std::string& name) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(name + ":\t")) {
      return line.substr(name.size() + 2);
    }
  }
  return "";
}

/// The program may be a script, or a launcher. A parent comes before its children.
inline std::vector<pid_t> family_of(pid_t root) {
  std::multimap<std::string, pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    if (pid_t process = 0; std::istringstream(entry.path().filename()) >> process) {
      children.emplace(status_field(process, "PPid"), process);
    }
  }
  std::vector family{root};
  for (std::size_t next = 0; next < family.size(); ++next) {
    const auto [first, last] = children.equal_range(std::to_string(family[next]));
    std::for_each(first, last, [&](const auto& child) { family.push_back(child.second); });
  }
  return family;
}

}  // namespace heddle::files
