#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

namespace heddle::platform {

/// A file's bytes, or a folder's names.
[[nodiscard]] inline std::error_code flush_to_disk(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int fault = file >= 0 && fsync(file) == 0 ? 0 : errno;
  if (file >= 0) {
    close(file);
  }
  return {fault, std::generic_category()};
}

}  // namespace heddle::platform
