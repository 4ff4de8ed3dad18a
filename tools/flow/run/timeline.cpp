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
      const Journal::End& its = end_of(task);
      run(2 * task, moving_site(), start_of(task).ranks, start_of(task).time,
          its.time - its.computing);
      run((2 * task) + 1, site_of(task), start_of(task).ranks, its.time - its.computing, its.time);
      end = std::max(end, its.time);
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

  /// A site for the task, and the next for its gang.
  std::uint64_t site_for(const void* key, const std::string& name, Spot spot) {
    const auto [entry, is_new] = sites_.try_emplace(key, 2 * sites_.size());
    if (is_new) {
      std::uint64_t site = entry->second;
      for (const trace::Construct construct : {trace::Construct::task, trace::Construct::region}) {
        process_.add(0, Event::site, {field(construct)}, {name, "", ""});
        process_.add(0, Event::source, {site++, spot.place().line}, {name, spot.place().file});
      }
      process_.flush();
    }
    return entry->second;
  }

  std::uint64_t site_of(Index task) {
    const Statement& call = *workflow_.graph.calls[task].statement;
    return site_for(&call, call.callee, call.spot);
  }

  std::uint64_t moving_site() { return site_for(this, "moving data", workflow_.application->spot); }

  void spawn(Index task, Index releaser) {
    const auto cell = [](std::size_t number, bool writes_it) {
      return detail::access{{number + 1, 1},
                            writes_it ? detail::groups::exclusive : detail::groups::readers};
    };
    const std::size_t first_task = plan_.values.size();
    std::vector before{cell(first_task + task, true)};
    std::vector during = before;
    if (releaser != none) {
      before.push_back(cell(first_task + releaser, false));
    }
    for (const auto [datum, read, written] : plan_.uses[task]) {
      if (datum != none && read != none) {
        before.push_back(cell(read, false));
      }
      if (written != none) {
        during.push_back(cell(written, true));
      }
    }
    const std::uint64_t number = 2 * std::uint64_t{task};
    ranks_.front().add(0, Event::spawn, {number + 1, only_scope, moving_site(), 0}, {""}, before);
    ranks_.front().add(0, Event::spawn, {number + 2, only_scope, site_of(task), 0}, {""}, during);
  }

  void run(std::uint64_t number, std::uint64_t site, const std::vector<int>& gang,
           std::int64_t from, std::int64_t to) {
    const auto stream_of = [&](std::size_t member) -> auto& {
      return ranks_[static_cast<std::size_t>(gang[member])];
    };
    const std::uint64_t region = only_scope + 1 + number;
    stream_of(0).add(from, Event::start, {number + 1});
    if (gang.size() > 1) {
      stream_of(0).add(from, Event::fork, {region, site + 1, gang.size()});
      for (std::size_t member = 0; member < gang.size(); ++member) {
        const std::int64_t margin = member > 0 ? 1 : 0;  // Within the fork, for the reader.
        stream_of(member).add(from + margin, Event::member, {region, member});
        stream_of(member).add(std::max(to - 2, from + margin), Event::end);
      }
      stream_of(0).add(std::max(to - 1, from), Event::resume);
    }
    stream_of(0).add(std::max(to - 1, from), Event::end);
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
