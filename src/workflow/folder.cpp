#include "workflow/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

namespace heddle::workflow {

std::map<int, fs::path> JobFolder::traces() const {
  std::map<int, fs::path> found;
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(root, absent)) {
    int rank = 0;
    if (file.extension() == ".trace" && std::istringstream(file.filename()) >> rank && rank >= 0) {
      found[rank] = file;
    }
  }
  return found;
}

fs::path Folder::log(std::string_view label, int member) const {
  return logs() /
         (member == 0 ? fmt::format("{}.log", label) : fmt::format("{}.rank{}.log", label, member));
}

std::vector<fs::path> files_of(const fs::path& value) {
  if (!fs::is_directory(value)) {
    return {value};
  }
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(value)) {
    if (entry.is_regular_file()) {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

Digest digest_of_value(const fs::path& value) {
  Digest digest = 0;
  for (const fs::path& file : files_of(value)) {
    digest = digest_of_file(file, digest);
  }
  return digest;
}

}  // namespace heddle::workflow
