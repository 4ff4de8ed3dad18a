// How checked processes tell `heddle run` what became of them, since a script or a pipe may hide
// their exit status. Each adds a letter to the file that this variable names.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <tuple>

namespace heddle::platform {

inline constexpr const char* check_notes_variable = "_HEDDLE_CHECK_NOTES";
inline constexpr int failed_check_status = 3;

enum class CheckNote : char { began = 'b', failed = 'f' };

inline void note_for_command(CheckNote note) noexcept {
  const char* path = std::getenv(check_notes_variable);
  if (const int file = path != nullptr ? open(path, O_WRONLY | O_APPEND) : -1; file >= 0) {
    std::ignore = write(file, &note, 1);
    close(file);
  }
}

}  // namespace heddle::platform
