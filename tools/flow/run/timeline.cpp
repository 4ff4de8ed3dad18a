#include "run/timeline.hpp"

#include <algorithm>
#include <utility>

#include "run/history.hpp"
#include "run/past_job.hpp"
#include "run/rank_copy.hpp"

namespace heddle::flow {
namespace {

using trace::Event;
using trace::field;

constexpr std::uint64_t only_scope = 1;

enum class Phase : std::uint8_t { arguments, call, results };
constexpr std::size_t phase_count = 3;

/// The identity is a digest, so this is unlike any other's.
std::uint64_t handle_of(const PastJob::Task& task, int rank, Phase phase) {
  return task.identity + (phase_count * static_cast<std::uint64_t>(rank)) + field(phase);
}

class Timeline {
 public:
  Timeline(const fs::path& file, const Workflow& workflow, const Plan& plan)
      : workflow_(workflow), plan_(plan), writer_(file), ends_(plan.tasks.size()) {
    for (Index task = 0; task < plan.tasks.size(); ++task) {
      numbers_[plan.tasks[task].identity] = task;
    }
  }

  void write(const std::deque<PastJob>& jobs) {
    describe_run(jobs);
    for (const PastJob& job : jobs) {
      add_job(job);
      job_start_ += job.length;
    }
    writer_.process.add(job_start_, Event::finish, {field(job_start_)});
  }

 private:
  using TaskList = std::vector<const PastJob::Task*>;

  void describe_run(const std::deque<PastJob>& jobs) {
    std::size_t workers = 1;
    std::size_t cores = 1;
    for (const PastJob& job : jobs) {
      if (job.workers() >= workers) {
        workers = job.workers();
        cores = job.cores;
      }
    }
    const std::string parts = jobs.size() > 1 ? fmt::format(", in {} jobs", jobs.size()) : "";
    writer_.process.add(0, Event::run, {workers, cores, 0},
                        {"workflow " + workflow_.application->name + parts});
  }

  /// None if the graph has changed since, and no longer has it.
  [[nodiscard]] Index number_of(const PastJob::Task& task) const {
    const auto found = numbers_.find(task.identity);
    return found != numbers_.end() ? found->second : none;
  }

  void add_job(const PastJob& job) {
    std::vector<TaskList> by_rank(job.ranks.size());
    for (const PastJob::Task& task : job.tasks) {
      if (number_of(task) != none) {
        ends_[number_of(task)] = job_start_ + task.report;
      }
      for (const int rank : task.gang) {
        by_rank[static_cast<std::size_t>(rank)].push_back(&task);
      }
    }
    find_releasers();
    for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
      const Renumbering added(writer_, job.ranks[rank], rank, job_start_);
      add_main_thread(job, added, by_rank[rank]);
      for (const report::Cursor& events : job.ranks[rank].other_threads) {
        TraceStream stream = writer_.new_stream();
        ThreadCopy(events, added, stream).copy_all(job_start_, job_start_ + job.length);
      }
    }
  }

  void add_main_thread(const PastJob& job, const Renumbering& added, const TaskList& tasks) {
    const RankTrace& recorded = job.ranks[added.rank];
    const auto rank = static_cast<int>(added.rank);
    TraceStream stream = writer_.new_stream();
    stream.add(job_start_, Event::thread,
               {field(trace::Role::worker), 0, added.rank + 1, recorded.workers});
    ThreadCopy inside(recorded.main_thread.value_or(report::Cursor(nullptr)), added, stream);
    for (const PastJob::Task* task : tasks) {
      if (rank == task->gang.front()) {
        spawn(*task, stream);
      }
      run(job, *task, rank, stream, recorded.call_of(task->identity) ? &inside : nullptr);
    }
    stream.add(job_start_ + job.length, Event::leave);
  }

  /// The members leave their results once all have returned.
  void run(const PastJob& job, const PastJob::Task& task, int rank, TraceStream& stream,
           ThreadCopy* inside) const {
    const PastJob::Span call = job.call_of(task, rank);
    stream.add(job_start_ + task.order, Event::start, {handle_of(task, rank, Phase::arguments)});
    if (inside != nullptr) {
      inside->copy_until_call(task.identity, job_start_ + call.start);
    }
    stream.add(job_start_ + call.start, Event::end);

    stream.add(job_start_ + call.start, Event::start, {handle_of(task, rank, Phase::call)});
    if (inside != nullptr) {
      inside->copy_call(job_start_ + call.end);
    }
    stream.add(job_start_ + call.end, Event::end);

    Nanoseconds last_return = 0;
    for (const int member : task.gang) {
      last_return = std::max(last_return, job.call_of(task, member).end);
    }
    stream.add(job_start_ + last_return, Event::start, {handle_of(task, rank, Phase::results)});
    stream.add(job_start_ + task.report, Event::end);
  }

  /// By node, the task whose end let it go on. That stands for all its control dependences.
  void find_releasers() {
    const Graph& graph = workflow_.graph;
    releasers_.assign(graph.nodes.size(), none);
    const auto passed_by = [&](Index node) {
      const bool has_run = graph.nodes[node] == Graph::Node::task && ends_[graph.subjects[node]];
      return has_run ? graph.subjects[node] : releasers_[node];
    };
    const auto time_of = [&](Index node) {
      return passed_by(node) != none ? ends_[passed_by(node)].value_or(0) : 0;
    };
    for (const Index node : workflow_.order->nodes) {
      if (const std::span<const Index> earlier = graph.predecessors[node]; !earlier.empty()) {
        releasers_[node] = passed_by(graph.nodes[node] == Graph::Node::any
                                         ? std::ranges::min(earlier, {}, time_of)
                                         : std::ranges::max(earlier, {}, time_of));
      }
    }
  }

  std::uint64_t site_for(const void* key, const std::string& name, Spot spot) {
    const auto [entry, is_new] = sites_.try_emplace(key, writer_.sites);
    if (is_new) {
      ++writer_.sites;
      writer_.process.add(0, Event::site, {field(trace::Construct::task), 0, 0, 0, 0},
                          {name, "", ""});
      writer_.process.add(0, Event::source, {entry->second, spot.place().line},
                          {name, spot.place().file});
    }
    return entry->second;
  }

  std::uint64_t site_of(Index task, Phase phase) {
    if (phase != Phase::call) {
      return site_for(this, "moving data", workflow_.application->spot);
    }
    if (task == none) {
      return site_for(nullptr, "a call that has since been removed", workflow_.application->spot);
    }
    const Statement& call = *workflow_.graph.calls[task].statement;
    return site_for(&call, call.callee, call.spot);
  }

  /// Each value has a cell, and each task one for each phase. Members share them as `concurrent`.
  [[nodiscard]] std::vector<detail::access> accesses_of(Index task, Phase phase) const {
    using detail::groups::concurrent;
    using detail::groups::readers;
    const auto cell = [](std::size_t number, detail::access_group group) {
      return detail::access{{number + 1, 1}, group};
    };
    const auto cell_of = [&](Index one, Phase its_phase) {
      return plan_.values.size() + (phase_count * one) + field(its_phase);
    };
    std::vector accesses{cell(cell_of(task, phase), concurrent)};
    const Index releaser = releasers_[workflow_.graph.calls[task].node];
    if (phase != Phase::arguments) {
      accesses.push_back(cell(cell_of(task, phase) - 1, readers));
    } else if (releaser != none) {
      accesses.push_back(cell(cell_of(releaser, Phase::results), readers));
    }
    for (const auto [datum, read, written] : plan_.uses[task]) {
      if (phase == Phase::arguments && datum != none && read != none) {
        accesses.push_back(cell(read, readers));
      } else if (phase == Phase::results && written != none) {
        accesses.push_back(cell(written, concurrent));
      }
    }
    return accesses;
  }

  /// Only at its order: until then it would seem to be work that any idle worker could take.
  void spawn(const PastJob::Task& task, TraceStream& stream) {
    const Index number = number_of(task);
    for (const Phase phase : {Phase::arguments, Phase::call, Phase::results}) {
      const std::vector accesses =
          number != none ? accesses_of(number, phase) : std::vector<detail::access>();
      for (const int rank : task.gang) {
        stream.add(job_start_ + task.order, Event::spawn,
                   {handle_of(task, rank, phase), only_scope, site_of(number, phase), 0}, {""},
                   accesses);
      }
    }
  }

  const Workflow& workflow_;
  const Plan& plan_;
  TraceWriter writer_;
  std::unordered_map<Digest, Index> numbers_;
  std::map<const void*, std::uint64_t> sites_;

  // As of the job that is being written.
  Nanoseconds job_start_ = 0;
  std::vector<std::optional<Nanoseconds>> ends_;  // By task.
  std::vector<Index> releasers_;
};

}  // namespace

void write_trace(const fs::path& file, const Workflow& workflow, const Plan& plan,
                 const Folder& folder) {
  std::deque<PastJob> jobs;
  for (const workflow::JobFolder& job : jobs_of(folder)) {
    jobs.emplace_back(job, fs::exists(job.journal()) ? job.journal() : folder.journal());
    if (jobs.back().tasks.empty()) {
      jobs.pop_back();
    }
  }
  Timeline(file, workflow, plan).write(jobs);
}

}  // namespace heddle::flow
