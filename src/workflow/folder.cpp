#include "workflow/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <system_error>

namespace heddle::workflow {
namespace {

std::system_error file_error(std::string_view verb, const fs::path& file) {
  return {errno, std::generic_category(), fmt::format("cannot {} {}", verb, file.native())};
}

}  // namespace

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

std::string read_whole(const fs::path& file) {
  std::error_code fault;
  const std::uintmax_t size = fs::file_size(file, fault);
  if (fault) {
    throw std::system_error(fault, "cannot read " + file.native());
  }
  std::string contents(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(contents.data(), std::ssize(contents))) {
    throw file_error("read", file);
  }
  return contents;
}

void write_whole(const fs::path& file, std::string_view contents) {
  const fs::path draft = fmt::format("{}.{}.partial", file.native(), getpid());
  std::ofstream stream(draft, std::ios::binary);
  stream << contents;
  stream.close();
  if (!stream || rename(draft.c_str(), file.c_str()) != 0) {
    const int cause = errno;
    unlink(draft.c_str());
    errno = cause;
    throw file_error("write", file);
  }
}

FileLock::FileLock(const fs::path& file)
    : descriptor_(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) {
    throw file_error("open", file);
  }
}

FileLock::~FileLock() { close(descriptor_); }

bool FileLock::try_alone() const noexcept {
  return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void FileLock::share() const noexcept { flock(descriptor_, LOCK_SH); }

void FileLock::release() const noexcept { flock(descriptor_, LOCK_UN); }

}  // namespace heddle::workflow
