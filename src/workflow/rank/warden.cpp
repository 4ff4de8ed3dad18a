#include "workflow/rank/warden.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <system_error>

#include "platform/clock.hpp"

namespace heddle::workflow {
namespace {

double seconds_now() {
  return std::chrono::duration<double>(platform::Clock::now().time_since_epoch()).count();
}

std::string ending_of(int status) {
  return WIFSIGNALED(status) ? fmt::format("was ended by signal {} ({})", WTERMSIG(status),
                                           strsignal(WTERMSIG(status)))
                             : fmt::format("exited with status {}", WEXITSTATUS(status));
}

}  // namespace

struct Warden::Shared {
  std::atomic<Index> task{none};
  std::atomic<int> member{0};
  std::atomic<double> began{0};
  std::atomic<double> time_limit{0};  // Set last and cleared first, so `began` is this task's.
  std::atomic<bool> is_dismissed{false};
};

Warden::Warden() : shared_(nullptr), standard_error_(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3)) {
  void* const page =
      mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const pid_t launcher = getppid();
  const pid_t self = getpid();
  shared_ = page != MAP_FAILED ? ::new (page) Shared : nullptr;
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t rank = shared_ != nullptr ? fork() : -1;
  if (rank < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start a rank");
  }
  if (rank > 0) {
    watch(rank, launcher);
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != self) {
    _exit(EXIT_FAILURE);
  }
}

/// It polls for its parent's end, since PR_SET_PDEATHSIG would fire when a launcher's thread ends.
void Warden::watch(pid_t rank, pid_t launcher) const {
  prctl(PR_SET_NAME, "flow-warden");
  sigset_t child_ended;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child_ended, nullptr);
  int status = 0;
  while (waitpid(rank, &status, WNOHANG) == 0) {
    const double limit = shared_->time_limit;
    if (limit > 0 && seconds_now() - shared_->began > limit) {
      send(Note::Gravity::crash, fmt::format("passed its time limit of {} s", limit));
      _exit(EXIT_FAILURE);
    }
    if (getppid() != launcher) {
      kill(getpgrp() == getpid() ? 0 : rank, SIGKILL);
      _exit(EXIT_FAILURE);
    }
    const timespec nap{.tv_sec = 0, .tv_nsec = 50'000'000};
    sigtimedwait(&child_ended, nullptr, &nap);
  }
  if (!shared_->is_dismissed) {
    send(Note::Gravity::crash, ending_of(status));
  }
  _exit(shared_->is_dismissed && status == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

void Warden::begin(Index task, int member, double time_limit) {
  shared_->task = task;
  shared_->member = member;
  shared_->began = seconds_now();
  shared_->time_limit = time_limit;
}

void Warden::end() {
  shared_->time_limit = 0;
  shared_->task = none;
}

void Warden::send(Note::Gravity gravity, std::string text) const {
  Note{gravity, shared_->task, shared_->member, std::move(text)}.send(standard_error_);
}

void Warden::warn(std::string text) const { send(Note::Gravity::warning, std::move(text)); }

void Warden::warn_of_job(std::string text) const {
  Note{.text = std::move(text)}.send(standard_error_);
}

void Warden::fail(std::string text) const {
  send(Note::Gravity::error, std::move(text));
  dismiss();
  _exit(EXIT_FAILURE);
}

void Warden::dismiss() const { shared_->is_dismissed = true; }

}  // namespace heddle::workflow
