#include "run/timeline.hpp"

#include <algorithm>
#include <utility>

#include "platform/trace_encoder.hpp"
#include "platform/trace_file.hpp"

namespace heddle::flow {
namespace {

namespace trace = platform::trace;
using trace::Event;
using trace::field;

constexpr std::uint64_t only_scope = 1;
constexpr std::size_t block_bytes = std::size_t{1} << 16U;

class Stream {
 public:
  Stream(trace::File& file, std::uint32_t number) : file_(file), number_(number) {}

  void add(std::int64_t time, Event event, trace::Fields fields = {}, trace::Texts texts = {},
           std::span<const detail::access> accesses = {}) {
    const trace::Entry entry{event, static_cast<std::uint64_t>(time), fields, texts, accesses};
    const std::size_t used = bytes_.size();
    bytes_.resize(used + trace::Encoder::most_bytes(entry));
    bytes_.resize(static_cast<std::size_t>(encoder_.write(&bytes_[used], entry) - bytes_.data()));
    if (bytes_.size() > block_bytes) {
      flush();
    }
  }

  void flush() { file_.write_block(number_, std::exchange(bytes_, {})); }

 private:
  trace::File& file_;
  std::uint32_t number_;
  trace::Encoder encoder_;
  std::vector<std::byte> bytes_;
};

class Timeline {
 public:
  Timeline(const fs::path& file, const Workflow& workflow, const Plan& plan, const Journal& journal,
           int ranks)
      : workflow_(workflow),
        plan_(plan),
        journal_(journal),
        file_(file),
        process_(file_, trace::process_stream) {
    const auto workers = static_cast<std::uint32_t>(ranks);
    process_.add(0, Event::run, {workers, workers, 0}, {"workflow " + workflow.application->name});
    for (std::uint32_t rank = 0; rank < workers; ++rank) {
      ranks_.emplace_back(file_, rank + 1)
          .add(0, Event::thread,
               {field(rank == 0 ? trace::Role::main : trace::Role::worker), rank});
    }
  }

  void write() {
    std::vector<Index> tasks;
    for (Index task = 0; task < plan_.tasks.size(); ++task) {
      if (journal_.starts.contains(plan_.tasks[task].identity)) {
        tasks.push_back(task);
      }
    }
    std::ranges::sort(tasks, {}, [&](Index task) { return std::pair(start_of(task).time, task); });
    const std::vector<Index> releasers = find_releasers();
    for (const Index task : tasks) {
      spawn(task, releasers[workflow_.graph.calls[task].node]);
    }
    ranks_.front().add(0, Event::wait, {only_scope, field(trace::Reason::tasks)});
    std::int64_t end = 0;
    for (const Index task : tasks) {
      run(task);
      end = std::max(end, end_of(task).time);
    }
    ranks_.front().add(end, Event::resume);
    std::ranges::for_each(ranks_, &Stream::flush);
    process_.add(end, Event::finish, {static_cast<std::uint64_t>(end)});
    process_.flush();
  }

 private:
  [[nodiscard]] const Journal::Start& start_of(Index task) const {
    return journal_.starts.at(plan_.tasks[task].identity);
  }
  [[nodiscard]] const Journal::End& end_of(Index task) const {
    return journal_.ends.at(plan_.tasks[task].identity);
  }

  /// By node, the task whose end let it go on. That stands for all its control dependences.
  [[nodiscard]] std::vector<Index> find_releasers() const {
    const Graph& graph = workflow_.graph;
    std::vector<Index> releasers(graph.nodes.size(), none);
    const auto passed_by = [&](Index node) {
      const bool has_run = graph.nodes[node] == Graph::Node::task &&
                           journal_.starts.contains(plan_.tasks[graph.subjects[node]].identity);
      return has_run ? graph.subjects[node] : releasers[node];
    };
    const auto time_of = [&](Index node) {
      return passed_by(node) != none ? end_of(passed_by(node)).time : 0;
    };
    for (const Index node : workflow_.order->nodes) {
      if (const std::span<const Index> earlier = graph.predecessors[node]; !earlier.empty()) {
        releasers[node] = passed_by(graph.nodes[node] == Graph::Node::any
                                        ? std::ranges::min(earlier, {}, time_of)
                                        : std::ranges::max(earlier, {}, time_of));
      }
    }
    return releasers;
  }

  std::uint64_t site_for(const void* key, const std::string& name, Spot spot) {
    const auto [entry, is_new] = sites_.try_emplace(key, sites_.size());
    if (is_new) {
      process_.add(0, Event::site, {field(trace::Construct::task)}, {name, "", ""});
      process_.add(0, Event::source, {entry->second, spot.place().line}, {name, spot.place().file});
      process_.flush();
    }
    return entry->second;
  }

  std::uint64_t site_of(Index task) {
    const Statement& call = *workflow_.graph.calls[task].statement;
    return site_for(&call, call.callee, call.spot);
  }

  std::uint64_t moving_site() { return site_for(this, "moving data", workflow_.application->spot); }

  /// Of a member's first task. Its second is the next.
  [[nodiscard]] std::uint64_t number_of(Index task, int rank) const {
    return 1 + (2 * ((task * ranks_.size()) + static_cast<std::size_t>(rank)));
  }

  /// Each value has a cell, and each task two. Its members share them as `concurrent`.
  void spawn(Index task, Index releaser) {
    using detail::groups::concurrent;
    using detail::groups::readers;
    const auto cell = [](std::size_t number, detail::access_group group) {
      return detail::access{{number + 1, 1}, group};
    };
    const auto cells_of = [&](Index one) { return plan_.values.size() + (2 * std::size_t{one}); };
    std::vector moving{cell(cells_of(task), concurrent)};
    std::vector computing{cell(cells_of(task), readers), cell(cells_of(task) + 1, concurrent)};
    if (releaser != none) {
      moving.push_back(cell(cells_of(releaser) + 1, readers));
    }
    for (const auto [datum, read, written] : plan_.uses[task]) {
      if (datum != none && read != none) {
        moving.push_back(cell(read, readers));
      }
      if (written != none) {
        computing.push_back(cell(written, concurrent));
      }
    }
    Stream& creator = ranks_.front();
    for (const int rank : start_of(task).ranks) {
      creator.add(0, Event::spawn, {number_of(task, rank), only_scope, moving_site(), 0}, {""},
                  moving);
    }
    for (const int rank : start_of(task).ranks) {
      creator.add(0, Event::spawn, {number_of(task, rank) + 1, only_scope, site_of(task), 0}, {""},
                  computing);
    }
  }

  void run(Index task) {
    const Journal::End& end = end_of(task);
    for (const int rank : start_of(task).ranks) {
      Stream& stream = ranks_[static_cast<std::size_t>(rank)];
      stream.add(start_of(task).time, Event::start, {number_of(task, rank)});
      stream.add(end.time - end.computing - 1, Event::end);
      stream.add(end.time - end.computing, Event::start, {number_of(task, rank) + 1});
      stream.add(end.time, Event::end);
    }
  }

  const Workflow& workflow_;
  const Plan& plan_;
  const Journal& journal_;
  trace::File file_;
  Stream process_;
  std::deque<Stream> ranks_;
  std::map<const void*, std::uint64_t> sites_;
};

}  // namespace

void write_trace(const fs::path& file, const Workflow& workflow, const Plan& plan,
                 const Journal& journal, int ranks) {
  Timeline(file, workflow, plan, journal, ranks).write();
}

}  // namespace heddle::flow
