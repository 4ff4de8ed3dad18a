#include "run/job.hpp"

#include <fstream>
#include <iomanip>
#include <set>
#include <sstream>

#include "files/lock.hpp"
#include "files/programs.hpp"
#include "installation.hpp"
#include "run/progress.hpp"
#include "workflow/notes.hpp"

namespace heddle::flow {
namespace {

using namespace std::chrono_literals;
using workflow::Note;

/// Open MPI would refuse root and more ranks than cores, give a rank one core for all its threads,
/// take two seconds to end a job, and bury a crashed task's output under its own.
void set_open_mpi_defaults() {
  for (const auto& [name, value] : {std::pair("OMPI_ALLOW_RUN_AS_ROOT", "1"),
                                    {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                                    {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                                    {"OMPI_MCA_hwloc_base_binding_policy", "none"},
                                    {"OMPI_MCA_odls_base_sigkill_timeout", "0"},
                                    {"OMPI_MCA_opal_signal", ""}}) {
    setenv(name, value, 0);
  }
}

std::string last_lines(std::istream& text) {
  std::deque<std::string> lines;
  for (std::string line; std::getline(text, line);) {
    lines.push_back(shown(line));
    if (lines.size() > 12) {
      lines.pop_front();
    }
  }
  return lines.empty() ? "" : fmt::format(":\n  {}", fmt::join(lines, "\n  "));
}

/// So that the next attempt does not overwrite it.
fs::path set_aside(const fs::path& log) {
  fs::path kept;
  for (int number = 1; kept.empty() || fs::exists(kept); ++number) {
    kept = fs::path(log).replace_extension(fmt::format("failure{}.log", number));
  }
  std::error_code fault;
  fs::rename(log, kept, fault);
  return fault ? log : kept;
}

/// Open MPI's launcher can deadlock once its ranks have gone. Their lock shows that they have.
class RankWatch {
 public:
  explicit RankWatch(const Folder& folder) : lock_(folder.ranks_lock()) {}

  [[nodiscard]] bool has_seen_ranks() const noexcept {
    return long_gone_at_ != platform::Instant::max();
  }

  [[nodiscard]] bool are_long_gone() {
    const platform::Instant now = platform::Clock::now();
    if (!lock_.try_alone()) {
      long_gone_at_ = now + 5s;
      return false;
    }
    lock_.release();
    return now > long_gone_at_;
  }

 private:
  const files::FileLock lock_;
  platform::Instant long_gone_at_ = platform::Instant::max();
};

class Listener {
 public:
  Listener(const Graph& graph, const Plan& plan, const Folder& folder)
      : progress(graph, plan, folder), graph_(graph), plan_(plan), folder_(folder) {}

  /// Only the first rank to fail counts, since the others may only have lost it.
  void hear(const std::string& output) {
    std::istringstream lines(output);
    for (std::string line; std::getline(lines, line);) {
      const std::optional<Note> note = Note::found_in(line);
      if (!note) {
        others_ += line + '\n';
      } else if (note->gravity == Note::Gravity::warning) {
        warn(*note);
      } else if (!fault) {
        fault = note;
      }
    }
  }

  [[nodiscard]] std::optional<JobFailure> verdict(const Command& command, int status) const {
    const fs::path log = folder_.logs() / "launcher.log";
    if (!others_.empty()) {
      std::ofstream(log, std::ios::app) << others_;
    }
    if (fault) {
      return JobFailure{explain(*fault), fault->gravity == Note::Gravity::crash};
    }
    if (status == 0) {
      return std::nullopt;
    }
    std::istringstream text(others_);
    return JobFailure{
        fmt::format("{} ended with status {}{}", command.front(), status, last_lines(text)),
        status != 127};
  }

  Progress progress;
  std::optional<Note> fault;

 private:
  /// Only the first of each wording.
  void warn(const Note& note) {
    if (warnings_.insert(note.text).second) {
      const bool is_tasks = note.task < plan_.tasks.size();
      progress.clear();
      fmt::print(stderr, "heddle: warning: {}{}\n",
                 is_tasks ? graph_.describe(note.task) + ' ' : "", note.text);
    }
  }

  [[nodiscard]] std::string explain(const Note& note) const {
    if (note.task >= plan_.tasks.size()) {
      return (note.gravity == Note::Gravity::crash ? "a rank that was running no task " : "") +
             note.text;
    }
    const std::span<const char> label = plan_.labels[note.task];
    const fs::path log = set_aside(folder_.log({label.data(), label.size()}, note.member));
    std::ifstream text(log);
    text.seekg(-4096, std::ios::end);
    text.clear();
    return fmt::format("{} {}; its log is {}{}", graph_.describe(note.task), note.text,
                       log.native(), last_lines(text));
  }

  const Graph& graph_;
  const Plan& plan_;
  const Folder& folder_;
  std::string others_;
  std::set<std::string> warnings_;
};

}  // namespace

Command launch_command(const std::string& launcher, int ranks) {
  set_open_mpi_defaults();
  Command command;
  bool has_ranks = false;
  std::istringstream words(launcher);
  for (std::string word; words >> std::quoted(word);) {
    constexpr std::string_view placeholder = "{ranks}";
    if (const std::size_t at = word.find(placeholder); at != std::string::npos) {
      word.replace(at, placeholder.size(), std::to_string(ranks));
      has_ranks = true;
    }
    command.push_back(word);
  }
  if (command.empty()) {
    command.emplace_back(directives::installation::mpi_launcher);
  }
  if (!has_ranks) {
    command.insert(command.end(), {"-n", std::to_string(ranks)});
  }
  command.push_back(files::installed("flow-rank"));
  return command;
}

std::optional<JobFailure> run_job(const Command& command, const Graph& graph, const Plan& plan,
                                  const Folder& folder, Children& children) {
  Listener listener(graph, plan, folder);
  const pid_t launcher = children.start(command);
  std::optional<Children::Ending> ending;
  // Not every launcher ends a job when one rank fails, so this does not wait for it to.
  for (RankWatch ranks(folder); !listener.fault && !ending && !ranks.are_long_gone();) {
    ending = children.await(ranks.has_seen_ranks() ? 250ms : 20ms);
    listener.hear(ending ? ending->output : children.take_lines(launcher));
    listener.progress.show_if_due();
  }
  children.end_all();
  return listener.verdict(command, ending ? ending->status : 128 + SIGKILL);
}

}  // namespace heddle::flow
