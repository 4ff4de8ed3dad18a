#pragma once

#include "workflow/folder.hpp"

namespace heddle::workflow {

/// Sends the process's output to the running task's log. Most tasks print nothing, so an empty log
/// is renamed for the next one.
class Capture {
 public:
  Capture();
  ~Capture();
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  void begin(const fs::path& log);
  void end();

 private:
  fs::path spare_;  // The log that is open, if it is empty.
};

}  // namespace heddle::workflow
