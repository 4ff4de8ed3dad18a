#include "run/run.hpp"

#include <algorithm>
#include <fstream>
#include <random>

#include "files/draft.hpp"
#include "files/lock.hpp"
#include "files/programs.hpp"
#include "installation.hpp"
#include "platform/clock.hpp"
#include "run/compiler.hpp"
#include "run/history.hpp"
#include "run/job.hpp"
#include "run/results.hpp"
#include "run/setup.hpp"
#include "run/timeline.hpp"
#include "workflow/archive.hpp"

namespace heddle::flow {
namespace {

using namespace std::chrono_literals;
using files::FileLock;

fs::path cache_folder(const RunOptions& options, const Folder& folder) {
  if (!options.cache.empty()) {
    return fs::absolute(options.cache);
  }
  const fs::path usual = files::cache_folder();
  return usual.empty() ? fs::absolute(folder.state() / "cache") : usual / "flow";
}

Folder made_folder(const fs::path& root) {
  Folder folder{root};
  fs::create_directories(folder.data());
  fs::create_directories(folder.logs());
  return folder;
}

void write_parcel(const fs::path& file, const auto& contents) {
  const detail::parcel bytes = workflow::packed(contents);
  files::write_whole(file, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

/// Only those that a run has made: the user may keep others there.
std::vector<fs::path> logs_in(const Folder& folder) {
  std::vector<fs::path> logs;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.logs())) {
    const std::string name = entry.path().filename();
    const std::size_t digits = name.find_first_not_of("0123456789");
    if (name.ends_with(".log") &&
        ((digits > 0 && name[digits] == '_') || name.starts_with("compiling_") ||
         name == "launcher.log" || name == "resume.log")) {
      logs.push_back(entry.path());
    }
  }
  return logs;
}

class Run {
 public:
  Run(const Workflow& workflow, const RunOptions& options, Inputs& inputs)
      : workflow_(workflow),
        options_(options),
        lineage_(workflow, inputs),
        setup_(setup_for(workflow, options)),
        folder_(made_folder(options.out)),
        lock_(folder_.launchers_lock()) {
    if (!lock_.try_alone()) {
      throw std::runtime_error(fmt::format("another run is using {}", options.out));
    }
    if (!options.report.empty() &&
        access(fs::absolute(options.report).parent_path().c_str(), W_OK) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write " + options.report);
    }
    if (!options.resumes) {
      std::ranges::for_each(logs_in(folder_), [](const fs::path& log) { fs::remove(log); });
    }
  }

  void compile_components() {
    const fs::path cache = cache_folder(options_, folder_);
    fs::create_directories(cache);
    const Libraries libraries = compile(workflow_, cache, folder_.logs(), children_);
    auto routine = setup_.routines.begin();
    for (const Component* component : workflow_.components()) {
      routine++->library = libraries.at(component).file;
      components_[component->name] = {component->text, libraries.at(component).included};
    }
  }

  void run_to_end() {
    for (int attempt = 0;; ++attempt) {
      const std::optional<JobFailure> failure = run_once(options_.resumes || attempt > 0);
      if (!failure) {
        return;
      }
      const Journal journal = read_journal();
      const Resumption resumption = resumption_of(journal);
      if (resumption.tasks_left() == 0) {  // It failed only as it was ending.
        return;
      }
      fmt::print(stderr, "heddle: {}\n", failure->message);
      if (!failure->may_pass || attempt == options_.retries) {
        publish_finished(workflow_.graph, lineage_, resumption.plan(), folder_);
        throw std::runtime_error("the run has failed; --resume goes on from what it has saved");
      }
      fmt::print(stderr, "Restarting, {} of {} times\n", attempt + 1, options_.retries);
    }
  }

  void finish(platform::Instant start) {
    const Journal journal = read_journal();
    const Resumption resumption = resumption_of(journal);
    if (resumption.tasks_left() > 0) {
      throw std::runtime_error(
          fmt::format("the launcher has ended, but {} tasks have not; every rank must see {}",
                      resumption.tasks_left(), options_.out));
    }
    const Plan plan = resumption.plan();
    publish(workflow_.graph, lineage_, plan, folder_);
    resumption.remove_other_files(plan);
    fs::remove(folder_.plan());
    fs::remove(folder_.setup());
    fmt::print(stderr, "{0} of {0} tasks done in {1:.2f} s{2}\n", plan.tasks.size(),
               std::chrono::duration<double>(platform::Clock::now() - start).count(),
               has_logs() ? "; what they printed is in " + folder_.logs().native() : "");
    if (!options_.report.empty()) {
      report();
    }
  }

 private:
  [[nodiscard]] Journal read_journal() const {
    return workflow::JournalReader(folder_.journal()).catch_up();
  }

  [[nodiscard]] Resumption resumption_of(const Journal& journal) const {
    return {workflow_.graph, lineage_, components_, journal, folder_};
  }

  /// It removes the empty ones, which a crash leaves.
  [[nodiscard]] bool has_logs() const {
    std::vector<fs::path> logs = logs_in(folder_);
    std::erase_if(logs, [](const fs::path& log) { return fs::is_empty(log) && fs::remove(log); });
    return std::ranges::any_of(
        logs, [](const fs::path& log) { return std::isdigit(log.filename().native()[0]) != 0; });
  }

  /// The ranks of a launcher that was killed may take a moment to notice.
  void await_earlier_ranks(const FileLock& lock) {
    for (const auto deadline = platform::Clock::now() + 30s; !lock.try_alone();) {
      if (platform::Clock::now() > deadline) {
        throw std::runtime_error(fmt::format(
            "the ranks of an earlier run are still using {}; end the processes named flow-rank",
            options_.out));
      }
      static_cast<void>(children_.await(20ms));
    }
  }

  void explain(const Resumption& resumption, const Journal& journal) const {
    constexpr std::size_t most_shown = 20;
    if (journal.damaged_lines > 0) {
      fmt::print(stderr, "heddle: warning: {} has {} damaged lines, whose tasks run again\n",
                 folder_.journal().native(), journal.damaged_lines);
    }
    const std::size_t tasks = lineage_.plan.tasks.size();
    fmt::print(stderr, "Resuming with {} of {} tasks done\n", tasks - resumption.tasks_left(),
               tasks);
    const std::vector<std::string> lines = resumption.explanations();
    const fs::path path = folder_.logs() / "resume.log";
    std::ofstream log(path, std::ios::app);
    for (std::size_t at = 0; at < lines.size(); ++at) {
      log << lines[at] << '\n';
      if (at < most_shown) {
        fmt::print(stderr, "  {}\n", lines[at]);
      }
    }
    if (lines.size() > most_shown) {
      fmt::print(stderr, "  {} has the reasons for {} more\n", path.native(),
                 lines.size() - most_shown);
    }
  }

  void begin_job(bool resumes) {
    if (resumes) {
      close_job(folder_);
    } else {
      fs::remove_all(folder_.jobs());
    }
    const fs::path job = fs::absolute(jobs_of(folder_).back().root);
    fs::remove_all(job);
    if (!options_.report.empty()) {
      fs::create_directories(job);
      setup_.job_folder = job;
    }
  }

  /// False if nothing is left to run.
  bool prepare(bool resumes) {
    const FileLock lock(folder_.ranks_lock());
    await_earlier_ranks(lock);
    const Journal journal = resumes ? read_journal() : Journal();
    const Resumption resumption = resumption_of(journal);
    if (resumes) {
      explain(resumption, journal);
    }
    const Plan plan = resumption.plan();
    begin_job(resumes);
    resumption.rewrite_journal(plan);
    resumption.remove_other_files(plan);
    setup_.attempt = std::to_string(std::random_device()());
    write_parcel(folder_.setup(), setup_);
    write_parcel(folder_.plan(), plan);
    return resumption.tasks_left() > 0;
  }

  std::optional<JobFailure> run_once(bool resumes) {
    if (!prepare(resumes)) {
      return std::nullopt;
    }
    Command command = launch_command(options_.launcher, options_.ranks);
    command.insert(command.end(), {fs::absolute(folder_.root), setup_.attempt});
    return run_job(command, workflow_.graph, lineage_.plan, folder_, children_);
  }

  void report() {
    const fs::path page = fs::absolute(options_.report);
    const fs::path trace = fs::path(page).replace_extension(".trace");
    write_trace(trace, workflow_, lineage_.plan, folder_);
    const fs::path heddle =
        files::installed(directives::installation::commands_from_here) / "heddle";
    const Children::Ending ending = children_.run({heddle, "report", trace, "-o", page});
    fmt::print(stderr, "\n{}", ending.output);
    if (ending.status != 0) {
      throw std::runtime_error("the run has succeeded, but there is no report");
    }
  }

  const Workflow& workflow_;
  const RunOptions& options_;
  const Lineage lineage_;
  workflow::Setup setup_;
  const Folder folder_;
  const FileLock lock_;
  Resumption::Components components_;
  Children children_;
};

}  // namespace

void run(const Workflow& workflow, const RunOptions& options) {
  Inputs inputs(*workflow.application, options.inputs);
  Run run(workflow, options, inputs);
  inputs.warn_of_unused();
  run.compile_components();
  const platform::Instant start = platform::Clock::now();
  run.run_to_end();
  run.finish(start);
}

}  // namespace heddle::flow
