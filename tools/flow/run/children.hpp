#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "directives/processes.hpp"

namespace heddle::flow {

using directives::Command;

/// Thrown for Ctrl-C and its like.
struct Interrupted {
  int signal;
};

/// The processes that this one starts. None of them, and none of theirs, outlives this object, and
/// they are asked to end if this process is killed. No argument passes through a shell.
class Children {
 public:
  struct Ending {
    pid_t process;
    int status;  // As a shell would give it.
    std::string output;
  };

  Children();
  ~Children();
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;

  /// Both its outputs are gathered. One that cannot start ends with a message.
  pid_t start(const Command& command, const std::filesystem::path& folder = {});
  [[nodiscard]] std::size_t count() const noexcept { return running_.size(); }

  /// Empty if none has ended in about that time, or if there is new output.
  [[nodiscard]] std::optional<Ending> await(std::chrono::milliseconds limit);
  [[nodiscard]] Ending run(const Command& command);
  /// The whole lines that it has printed since the last call.
  [[nodiscard]] std::string take_lines(pid_t process);

  void end_all() noexcept;

 private:
  struct Child {
    int pipe;
    std::string output{};
  };

  [[nodiscard]] std::optional<Ending> reap();
  void gather(Child& child);
  [[nodiscard]] std::vector<pid_t> descendants() const;

  sigset_t earlier_mask_{};
  int signals_ = -1;
  std::vector<pid_t> inherited_;  // Children of the shell that became this process.
  std::map<pid_t, Child> running_;
};

}  // namespace heddle::flow
