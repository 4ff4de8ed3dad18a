#include "run/children.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <thread>
#include <utility>

#include "files/family.hpp"
#include "files/programs.hpp"

namespace heddle::flow {
namespace {

using namespace std::chrono_literals;

/// For a launcher to end its ranks on other hosts, and to remove its files.
constexpr std::chrono::seconds grace{3};
constexpr std::size_t most_output_bytes = std::size_t{1} << 20U;

/// The command may be a script, which would pass no signal on. So this parent of its, in the same
/// group, sends SIGTERM to them all, and later SIGKILL. It ends as the command does.
[[noreturn]] void keep(pid_t command) {
  prctl(PR_SET_NAME, "flow-keeper");
  close_range(3, ~0U, 0);  // The run's lock must end with the run.
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGCHLD);
  sigaddset(&wanted, SIGTERM);
  sigaddset(&wanted, SIGALRM);
  sigprocmask(SIG_BLOCK, &wanted, nullptr);
  int status = 0;
  while (waitpid(command, &status, WNOHANG) == 0) {
    const int number = sigwaitinfo(&wanted, nullptr);
    if (number == SIGTERM) {
      kill(0, SIGTERM);
      sigdelset(&wanted, SIGTERM);
      alarm(static_cast<unsigned>(grace.count()));
    } else if (number == SIGALRM) {
      kill(0, SIGKILL);
    }
  }
  _exit(files::status_for_shell(status));
}

/// It gets a group of its own, so that Ctrl-C reaches only this process, which ends it in order.
[[noreturn]] void become_child(const Command& command, const std::filesystem::path& folder,
                               int output, pid_t parent, const sigset_t& mask) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  const pid_t own = getppid() == parent ? fork() : -1;
  if (own > 0) {
    keep(own);
  }
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  if (own == 0 && (folder.empty() || chdir(folder.c_str()) == 0)) {
    fmt::print(stderr, "cannot run {}: {}\n", command.front(), files::become(command).message());
  }
  _exit(127);
}

}  // namespace

Children::Children() : inherited_(files::family_of(getpid())) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // So orphans stay its descendants.
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t wanted;
  sigemptyset(&wanted);
  for (const int number : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM}) {
    sigaddset(&wanted, number);
  }
  if (struct sigaction hangup{};
      sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler != SIG_IGN) {
    sigaddset(&wanted, SIGHUP);
  }
  sigprocmask(SIG_BLOCK, &wanted, &earlier_mask_);
  signals_ = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
}

Children::~Children() {
  end_all();
  close(signals_);
  sigprocmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

pid_t Children::start(const Command& command, const std::filesystem::path& folder) {
  std::array<int, 2> ends{};
  const pid_t self = getpid();
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot run " + command.front());
  }
  if (child == 0) {
    become_child(command, folder, ends[1], self, earlier_mask_);
  }
  close(ends[1]);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  running_.emplace(child, Child{ends[0]});
  return child;
}

void Children::gather(Child& child) {
  std::array<char, 4096> block{};
  ssize_t count = -1;
  while (child.pipe >= 0 && (count = read(child.pipe, block.data(), block.size())) > 0) {
    if (child.output.size() < most_output_bytes) {
      child.output.append(block.data(), static_cast<std::size_t>(count));
    }
  }
  if (count == 0) {
    close(std::exchange(child.pipe, -1));
  }
}

std::optional<Children::Ending> Children::reap() {
  int status = 0;
  for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (auto child = running_.extract(ended)) {
      gather(child.mapped());
      close(child.mapped().pipe);
      return Ending{ended, files::status_for_shell(status), std::move(child.mapped().output)};
    }
  }
  return std::nullopt;
}

std::optional<Children::Ending> Children::await(std::chrono::milliseconds limit) {
  std::optional<Ending> ending = reap();
  std::vector<pollfd> watched{{signals_, POLLIN, 0}};
  for (const auto& [process, child] : running_) {
    watched.push_back({child.pipe, POLLIN, 0});
  }
  poll(watched.data(), watched.size(), ending ? 0 : static_cast<int>(limit.count()));
  for (signalfd_siginfo signal{}; read(signals_, &signal, sizeof signal) > 0;) {
    if (signal.ssi_signo != SIGCHLD) {
      throw Interrupted{static_cast<int>(signal.ssi_signo)};
    }
  }
  for (auto& [process, child] : running_) {
    gather(child);
  }
  return ending ? ending : reap();
}

Children::Ending Children::run(const Command& command) {
  start(command);
  std::optional<Ending> ending;
  while (!ending) {
    ending = await(1s);
  }
  return *ending;
}

std::string Children::take_lines(pid_t process) {
  std::string& output = running_.at(process).output;
  std::string lines = output.substr(0, output.rfind('\n') + 1);
  output.erase(0, lines.size());
  return lines;
}

std::vector<pid_t> Children::descendants() const {
  std::vector<pid_t> all = files::family_of(getpid());
  std::erase_if(all, [&](pid_t one) { return std::ranges::count(inherited_, one) > 0; });
  return all;
}

void Children::end_all() noexcept {
  for (const auto& [process, child] : running_) {
    kill(process, SIGTERM);
  }
  const auto start = std::chrono::steady_clock::now();
  while (!running_.empty() && std::chrono::steady_clock::now() < start + grace) {
    std::ranges::for_each(running_, [this](auto& one) { gather(one.second); });
    if (!reap()) {
      std::this_thread::sleep_for(2ms);
    }
  }
  for (std::vector<pid_t> left = descendants();
       !left.empty() && std::chrono::steady_clock::now() < start + 10s; left = descendants()) {
    std::ranges::for_each(left, [](pid_t process) { kill(process, SIGKILL); });
    std::this_thread::sleep_for(2ms);
    while (reap()) {
    }
  }
}

}  // namespace heddle::flow
