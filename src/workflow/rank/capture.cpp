#include "workflow/rank/capture.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>

namespace heddle::workflow {

/// A crash should lose no line that was printed.
Capture::Capture() { std::setvbuf(stdout, nullptr, _IOLBF, 0); }

Capture::~Capture() { unlink(spare_.c_str()); }

/// A full disk loses the log, and not the task.
void Capture::begin(const fs::path& log) {
  if (spare_.empty() || rename(spare_.c_str(), log.c_str()) != 0) {
    int file = open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0666);
    file = file >= 0 ? file : open("/dev/null", O_WRONLY);
    dup2(file, STDOUT_FILENO);
    dup2(file, STDERR_FILENO);
    close(file);
  }
  spare_ = log;
}

void Capture::end() {
  std::cout.flush();
  std::fflush(nullptr);
  if (lseek(STDOUT_FILENO, 0, SEEK_END) != 0) {
    spare_.clear();
  }
}

}  // namespace heddle::workflow
