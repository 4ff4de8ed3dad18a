#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>

#include "files/files.hpp"

namespace heddle::files {

/// An advisory lock. Where the file system has none, taking it succeeds.
class FileLock {
 public:
  /// Creates the file, and takes nothing yet.
  explicit FileLock(const std::filesystem::path& file)
      : descriptor_(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0) {
      throw file_error("open", file);
    }
  }
  ~FileLock() { close(descriptor_); }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  [[nodiscard]] bool try_alone() const noexcept {
    return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
  }
  void take_alone() const noexcept { await(LOCK_EX); }
  void share() const noexcept { await(LOCK_SH); }
  void release() const noexcept { flock(descriptor_, LOCK_UN); }

 private:
  void await(int kind) const noexcept {
    while (flock(descriptor_, kind) != 0 && errno == EINTR) {
    }
  }

  int descriptor_;
};

}  // namespace heddle::files
