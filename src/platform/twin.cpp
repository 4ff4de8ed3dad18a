#include "platform/twin.hpp"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "platform/address.hpp"

namespace heddle::platform {
namespace {

/// Not 0, which the program's own code could exit with.
constexpr int success_status = 77;
constexpr int wake_signal = SIGUSR1;
constexpr std::array fatal_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGSYS, SIGALRM};

void become_twin() noexcept {
  sigset_t fatal;
  sigemptyset(&fatal);
  for (const int number : fatal_signals) {
    std::signal(number, SIG_DFL);
    sigaddset(&fatal, number);
  }
  sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
}

void close_files() noexcept {
  closefrom(0);
  if (const int nothing = ::open("/dev/null", O_WRONLY); nothing >= 0) {
    dup2(nothing, STDOUT_FILENO);
    dup2(nothing, STDERR_FILENO);
  }
}

/// A write to a mapped file, or to another process's memory, would be for real.
bool protect_shared_memory(std::uintptr_t exempt) {
  std::ifstream maps("/proc/self/maps");
  bool is_safe = maps.is_open();
  for (std::string line; std::getline(maps, line);) {
    std::size_t digits = 0;
    const std::uintptr_t begin = std::stoull(line, &digits, 16);
    const std::uintptr_t end = std::stoull(line.substr(digits + 1), nullptr, 16);
    const std::string mode = line.substr(line.find(' ') + 1, 4);
    if (mode[1] == 'w' && mode[3] == 's' && begin != exempt) {
      is_safe = is_safe && mprotect(pointer_to(begin), end - begin, PROT_READ) == 0;
    }
  }
  return is_safe;
}

/// A program for seccomp. The first rule that names a call decides.
class CallFilter {
 public:
  void allow(long call) {
    steps_.push_back(load(offsetof(seccomp_data, nr)));
    steps_.push_back(skip_unless(call, 1));
    steps_.push_back(answer(SECCOMP_RET_ALLOW));
  }

  void allow_with(long call, std::size_t argument, long value) {
    steps_.push_back(load(offsetof(seccomp_data, nr)));
    steps_.push_back(skip_unless(call, 3));
    steps_.push_back(load(offsetof(seccomp_data, args) + (argument * sizeof(std::uint64_t))));
    steps_.push_back(skip_unless(value, 1));
    steps_.push_back(answer(SECCOMP_RET_ALLOW));
  }

  /// Any other call then kills the process.
  [[nodiscard]] bool install() {
    steps_.push_back(answer(SECCOMP_RET_KILL_PROCESS));
    const sock_fprog program{static_cast<unsigned short>(steps_.size()), steps_.data()};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
  }

 private:
  static sock_filter load(std::size_t offset) {
    return {BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(offset)};
  }
  static sock_filter skip_unless(long value, std::uint8_t steps) {
    return {BPF_JMP | BPF_JEQ | BPF_K, 0, steps, static_cast<std::uint32_t>(value)};
  }
  static sock_filter answer(std::uint32_t verdict) { return {BPF_RET | BPF_K, 0, 0, verdict}; }

  std::vector<sock_filter> steps_;
};

bool allow_only_harmless_calls() {
  CallFilter filter;
  for (const long call : {SYS_brk,
                          SYS_mmap,
                          SYS_munmap,
                          SYS_mremap,
                          SYS_mprotect,
                          SYS_madvise,
                          SYS_msync,
                          SYS_clock_gettime,
                          SYS_gettimeofday,
                          SYS_nanosleep,
                          SYS_clock_nanosleep,
                          SYS_getrusage,
                          SYS_sched_yield,
                          SYS_sched_getaffinity,
                          SYS_getcpu,
                          SYS_getpid,
                          SYS_gettid,
                          SYS_getrandom,
                          SYS_rt_sigprocmask,
                          SYS_fstat,
                          SYS_newfstatat,
                          SYS_exit_group}) {
    filter.allow(call);
  }
  filter.allow_with(SYS_futex, 1, FUTEX_WAKE_PRIVATE);  // A wait would never end.
  for (const long call : {SYS_write, SYS_writev, SYS_ioctl}) {
    filter.allow_with(call, 0, STDOUT_FILENO);
    filter.allow_with(call, 0, STDERR_FILENO);
  }
  return filter.install();
}

[[noreturn]] void exit_at_once(int status) noexcept {
  syscall(SYS_exit_group, status);  // Sanitizers add their own work to _exit.
  __builtin_unreachable();
}

}  // namespace

SharedMemory::SharedMemory(std::size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) {
    throw std::bad_alloc();
  }
  bytes_ = {static_cast<std::byte*>(start), bytes};
}

SharedMemory::~SharedMemory() { munmap(bytes_.data(), bytes_.size()); }

Twin::Twin() noexcept {
  sigset_t every_signal;
  sigset_t before;
  sigfillset(&every_signal);
  pthread_sigmask(SIG_BLOCK, &every_signal, &before);
  process_ = static_cast<pid_t>(syscall(SYS_clone, 0, 0, 0, 0, 0));  // With no signal at its end.
  if (is_me()) {
    become_twin();
  } else {
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }
}

Twin::~Twin() {
  // The child of a real fork inherits this object, but not the twin.
  if (process_ > 0 && waitpid(process_, nullptr, __WALL | WNOHANG) == 0) {
    kill(process_, SIGKILL);
    static_cast<void>(await());
  }
}

void Twin::wake() const noexcept {
  if (process_ > 0 && waitpid(process_, nullptr, __WALL | WNOHANG) == 0) {
    kill(process_, wake_signal);
  }
}

bool Twin::await() noexcept {
  const pid_t process = std::exchange(process_, -1);
  int status = 0;
  while (process > 0 && waitpid(process, &status, __WALL) < 0 && errno == EINTR) {
  }
  return WIFEXITED(status) && WEXITSTATUS(status) == success_status;
}

void Twin::lie_dormant() noexcept {
  close_files();
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, wake_signal);
  siginfo_t sender{};
  while (sigwaitinfo(&awaited, &sender) < 0 || sender.si_pid != getppid()) {
  }
}

void Twin::limit_life(Duration limit) noexcept {
  const auto micros = std::chrono::duration_cast<std::chrono::microseconds>(limit).count();
  const itimerval timer{.it_interval = {}, .it_value = {micros / 1'000'000, micros % 1'000'000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

void Twin::confine(const SharedMemory& results) noexcept {
  close_files();
  if (!protect_shared_memory(address_of(results.bytes().data())) || !allow_only_harmless_calls()) {
    fail();
  }
}

void Twin::succeed() noexcept { exit_at_once(success_status); }

void Twin::fail() noexcept { exit_at_once(1); }

}  // namespace heddle::platform
