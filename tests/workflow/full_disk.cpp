// Preloaded, it makes the disk full for a run's data while the file named by FULL_DISK exists.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] int fallocate(int file, int mode, off_t from,
                                                        off_t bytes) {
  const char* const mark = std::getenv("FULL_DISK");
  if (mark != nullptr && access(mark, F_OK) == 0) {
    errno = ENOSPC;
    return -1;
  }
  return static_cast<int>(syscall(SYS_fallocate, file, mode, from, bytes));
}
