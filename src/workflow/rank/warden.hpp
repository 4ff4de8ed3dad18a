#pragma once

#include <atomic>
#include <string>

#include "workflow/notes.hpp"

namespace heddle::workflow {

/// A component can end its process in any way, or never. So each rank has a parent that outlives
/// it, enforces its time limit, and tells the launcher which task it ended in.
class Warden {
 public:
  /// Forks, and returns only in the child. Call it before there are threads.
  Warden();

  /// `time_limit` is in seconds, or zero for none.
  void begin(Index task, int member, double time_limit);
  void end();

  // These two are about the task that has begun, if any.
  void warn(std::string text) const;
  [[noreturn]] void fail(std::string text) const;
  void warn_of_job(std::string text) const;
  /// The process is about to exit, with nothing more to say.
  void dismiss() const;

 private:
  struct Shared;

  [[noreturn]] void watch(pid_t rank, pid_t launcher) const;
  void send(Note::Gravity gravity, std::string text) const;

  Shared* shared_;
  int standard_error_;  // The job's own, since the process's goes to the logs.
};

}  // namespace heddle::workflow
