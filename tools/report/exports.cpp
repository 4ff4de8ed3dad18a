// The run for other tools: Perfetto's JSON, and Graphviz.
#include <fmt/format.h>

#include <ostream>

#include "report.hpp"
#include "text.hpp"

namespace heddle::report {
namespace {

double microseconds(Nanoseconds time) { return static_cast<double>(time) / 1e3; }

class PerfettoWriter {
 public:
  PerfettoWriter(std::ostream& out, const Run& run, Window window)
      : out_(out), run_(run), window_(window) {
    for (Id name = 0; name < run.names.size(); ++name) {
      titles_.push_back(for_json(run.title_of(name)));
    }
    for (const Kind& kind : run.kinds) {
      places_.push_back(
          for_json(kind.file.empty() ? "" : fmt::format("{}:{}", kind.file, kind.line)));
    }
  }

  void write() {
    out_ << R"({"displayTimeUnit":"ns","otherData":{"partial":)"
         << (run_.is_partial ? "true" : "false") << R"(},"traceEvents":[)"
         << fmt::format(R"({{"ph":"M","pid":1,"name":"process_name","args":{{"name":{}}}}})",
                        for_json(run_.command));
    for (Id lane = 0; lane < run_.lanes.size(); ++lane) {
      event("M", lane, 0, R"("name":"thread_name","args":{{"name":{}}})",
            for_json(run_.lanes[lane].name));
    }
    for (const Mark& mark : run_.marks) {
      write(mark);
    }
    for (const Strand& strand : run_.strands) {
      write(strand);
    }
    for (Id task = 0; task < run_.tasks.size(); ++task) {
      write_dependences(task);
    }
    out_ << "]}\n";
  }

 private:
  /// Thread 0 means something else there.
  template <class... Arguments>
  void event(std::string_view phase, Id lane, Nanoseconds time,
             fmt::format_string<Arguments...> rest, Arguments&&... arguments) {
    out_ << fmt::format(R"(,{}{{"ph":"{}","pid":1,"tid":{},"ts":{:.3f},{}}})", '\n', phase,
                        lane + 1, microseconds(time),
                        fmt::format(rest, std::forward<Arguments>(arguments)...));
  }

  [[nodiscard]] bool shows(const Strand& strand) const noexcept {
    return strand.lane != none && window_.shows(strand.start, strand.length);
  }

  void write(const Strand& strand) {
    if (shows(strand)) {
      event("X", strand.lane, strand.start,
            R"("dur":{:.3f},"cat":"work","name":{},"args":{{"task":{},"source":{},"critical":{}}})",
            microseconds(strand.length), titles_[strand.name], strand.task,
            places_[run_.names[strand.name].kind], strand.is_critical);
    }
  }

  void write(const Mark& mark) {
    if (!window_.shows(mark.start, mark.length)) {
      return;
    }
    const auto slice = [&](std::string_view category, std::string_view name,
                           std::string_view args) {
      event("X", mark.lane, mark.start, R"("dur":{:.3f},"cat":"{}","name":{},"args":{{{}}})",
            microseconds(mark.length), category, name, args);
    };
    switch (mark.type) {
      case Mark::Type::sleep:
        return slice("wait", R"("sleep")", "");
      case Mark::Type::barrier:
        return slice("wait", R"("barrier")", "");
      case Mark::Type::lock:
        return slice("wait", R"("lock")", "");
      case Mark::Type::region:
        return slice("region", titles_[mark.detail], "");
      case Mark::Type::call:
        return slice("call", titles_[run_.tasks[mark.detail].name], "");
      case Mark::Type::transfer:
        return slice("transfer", R"("transfer")", fmt::format(R"("bytes":{})", mark.detail));
      case Mark::Type::steal:
        return event("i", mark.lane, mark.start, R"("s":"t","name":"steal","args":{{"from":{}}})",
                     mark.detail);
      case Mark::Type::queued:
        constexpr auto queued = R"("cat":"queue","name":"queued on a device","id":{})";
        event("b", mark.lane, mark.start, queued, mark.detail);
        event("e", mark.lane, mark.start + mark.length, queued, mark.detail);
    }
  }

  /// A join has no slice, so the arrow comes from whichever of its tasks ended last.
  [[nodiscard]] Id end_of(Id task) const {
    Id strand = run_.tasks[task].last_strand;
    while (strand != none && run_.strands[strand].lane == none) {
      const std::span<const Id> before = run_.predecessors_of_strand(strand);
      const auto end_time = [this](Id id) {
        return run_.strands[id].start + run_.strands[id].length;
      };
      strand = before.empty() ? none : std::ranges::max(before, {}, end_time);
    }
    return strand;
  }

  void write_dependences(Id task) {
    const Id first = run_.tasks[task].first_strand;
    if (first == none || !shows(run_.strands[first])) {
      return;
    }
    for (const Id predecessor : run_.predecessors_of_task(task)) {
      if (const Id last = end_of(predecessor); last != none && shows(run_.strands[last])) {
        const Strand& from = run_.strands[last];
        const Strand& to = run_.strands[first];
        constexpr auto arrow = R"("cat":"dependence","name":"dependence","bp":"e","id":{})";
        event("s", from.lane, from.start + (from.length / 2), arrow, ++arrows_);
        event("f", to.lane, to.start + (to.length / 2), arrow, arrows_);
      }
    }
  }

  std::ostream& out_;
  const Run& run_;
  Window window_;
  std::vector<std::string> titles_;
  std::vector<std::string> places_;
  std::size_t arrows_ = 0;
};

std::string node_attributes(const Run& run, const Task& task) {
  const Kind& kind = run.kind_of(task.name);
  if (kind.category == Category::join) {
    return "shape=point";
  }
  const bool is_critical = run.strands[task.first_strand].is_critical;
  return fmt::format(R"(label={} + "\n{}", tooltip={}{})", for_dot(run.title_of(task.name)),
                     time_text(seconds(task.work)), for_dot(place_of(kind)),
                     is_critical ? ", color=red, penwidth=2" : "");
}

}  // namespace

void write_perfetto(std::ostream& out, const Run& run, Window window) {
  PerfettoWriter(out, run, window).write();
}

void write_dot(std::ostream& out, const Run& run, Window window) {
  const auto shows = [&](Id id) {
    const Category category =
        id != none ? run.kind_of(run.tasks[id].name).category : Category::program;
    return (category == Category::task || category == Category::join) &&
           window.shows(run, run.tasks[id]);
  };
  out << "digraph tasks {\n  node [shape=box, fontname=sans];\n";
  for (Id id = 0; id < run.tasks.size(); ++id) {
    if (!shows(id)) {
      continue;
    }
    out << fmt::format("  t{} [{}];\n", id, node_attributes(run, run.tasks[id]));
    if (shows(run.tasks[id].parent)) {
      out << fmt::format("  t{} -> t{} [style=dashed];\n", run.tasks[id].parent, id);
    }
    for (const Id predecessor : run.predecessors_of_task(id)) {
      if (shows(predecessor)) {
        out << fmt::format("  t{} -> t{};\n", predecessor, id);
      }
    }
  }
  out << "}\n";
}

}  // namespace heddle::report
