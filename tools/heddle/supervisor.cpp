#include "supervisor.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <thread>

#include "files/family.hpp"
#include "files/programs.hpp"
#include "platform/errors.hpp"

namespace heddle::tool {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

constexpr int timed_out_status = 124;  // As for timeout(1).

bool can_explain_itself(pid_t process) {
  const std::uint64_t caught =
      std::stoull("0" + files::status_field(process, "SigCgt"), nullptr, 16);
  return ((caught >> (SIGURG - 1U)) & 1U) != 0 &&
         !files::status_field(process, "State").starts_with('Z');
}

/// All are stopped first, so that none goes on to its next command. They speak one at a time.
void explain_and_end(pid_t root) {
  const std::vector<pid_t> family = files::family_of(root);
  std::ranges::for_each(family, [](pid_t process) { kill(process, SIGSTOP); });
  if (std::ranges::none_of(family, can_explain_itself)) {
    platform::warn("the program has begun no Heddle task or OpenMP region");
  }
  for (const pid_t process : family) {
    if (can_explain_itself(process)) {
      sigqueue(process, SIGURG, {.sival_int = timed_out_status});
      kill(process, SIGCONT);
      const SteadyClock::time_point deadline = SteadyClock::now() + 6s;
      while (can_explain_itself(process) && SteadyClock::now() < deadline) {
        std::this_thread::sleep_for(5ms);
      }
    }
  }
  std::ranges::for_each(family, [](pid_t process) { kill(process, SIGKILL); });
  waitpid(root, nullptr, 0);
}

sigset_t supervised_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGURG, SIGUSR1, SIGUSR2}) {
    sigaddset(&signals, number);
  }
  return signals;
}

int shell_status(int status) {
  if (WIFSIGNALED(status)) {
    platform::warn(fmt::format("the program was ended by signal {} ({})", WTERMSIG(status),
                               strsignal(WTERMSIG(status))));
    return 128 + WTERMSIG(status);
  }
  return WEXITSTATUS(status);
}

int await_child(pid_t child, std::optional<double> timeout) {
  const sigset_t signals = supervised_signals();
  const SteadyClock::time_point start = SteadyClock::now();
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (timeout && std::chrono::duration<double>(SteadyClock::now() - start).count() >= *timeout) {
      platform::warn(fmt::format("the program is still running after {} s", *timeout));
      explain_and_end(child);
      return timed_out_status;
    }
    const timespec nap{.tv_sec = timeout ? 0 : 3600, .tv_nsec = 50'000'000};
    siginfo_t sender{};
    const int number = sigtimedwait(&signals, &sender, &nap);
    if (number > 0 && sender.si_code == SI_USER) {  // The terminal's reach the child by themselves.
      kill(child, number);
    }
  }
  return shell_status(status);
}

}  // namespace

int become_or_explain(const std::vector<std::string>& command) {
  const std::error_code fault = files::become(command);
  platform::warn(fmt::format("cannot run {}: {}", command.front(), fault.message()));
  return fault == std::errc::no_such_file_or_directory ? 127 : 126;
}

int supervise(const std::vector<std::string>& command, std::optional<double> timeout,
              bool keeps_standard_output) {
  const sigset_t signals = supervised_signals();
  sigset_t before;
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, the child's status would be lost.
  sigprocmask(SIG_BLOCK, &signals, &before);
  const pid_t child = fork();
  if (child == 0) {
    sigprocmask(SIG_SETMASK, &before, nullptr);
    dup2(keeps_standard_output ? STDOUT_FILENO : STDERR_FILENO, STDOUT_FILENO);
    _exit(become_or_explain(command));
  }
  if (child < 0) {
    throw std::system_error(errno, std::generic_category(), "heddle: cannot start the program");
  }
  const int status = await_child(child, timeout);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  return status;
}

}  // namespace heddle::tool
