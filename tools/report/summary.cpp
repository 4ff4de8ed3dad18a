// The report in short, for a terminal and for programs.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "report.hpp"
#include "text.hpp"

namespace heddle::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t most_kinds_on_terminal = 5;

std::string wrapped(const std::string& text) {
  constexpr std::size_t width = 92;
  std::istringstream words(for_terminal(text));
  std::string lines;
  std::string line = " ";
  for (std::string word; words >> word; line += " " + word) {
    if (line.size() + word.size() >= width) {
      lines += std::exchange(line, " ") + "\n";
    }
  }
  return lines + line + "\n";
}

std::string kinds_text(const Report& report) {
  std::vector<Id> kinds = report.kinds_by_work();
  kinds.resize(std::min(kinds.size(), most_kinds_on_terminal));
  constexpr auto row = "{:>11}{:>10}{:>10}{:>10}  {}\n";
  std::string text = fmt::format(row, "count", "work", "mean", "on path", "kind");
  for (const Id id : kinds) {
    const Kind& kind = report.run.kinds[id];
    text += fmt::format(row, number_text(kind.count), time_text(seconds(kind.work)),
                        time_text(kind.mean_seconds()), time_text(seconds(kind.critical)),
                        for_terminal(place_of(kind)));
  }
  return text;
}

Json lane_json(const Lane& lane) {
  Json entry{{"name", lane.name}, {"steals", lane.steals}};
  for (std::size_t state = 0; state < state_names.size(); ++state) {
    entry[state_names.at(state)] = seconds(lane.times.at(state));
  }
  return entry;
}

Json kind_json(const Kind& kind) {
  constexpr std::array categories{"program", "join", "task", "loop", "region"};
  return {{"name", kind.name},
          {"category", categories.at(static_cast<std::size_t>(kind.category))},
          {"file", kind.file},
          {"line", kind.line},
          {"count", kind.count},
          {"work", seconds(kind.work)},
          {"longest", seconds(kind.longest)},
          {"critical_path", seconds(kind.critical)}};
}

}  // namespace

Report::Report(const Run& its_run)
    : run(its_run), findings(judge(run)), curve(scaling_curve(run, {})) {}

double Report::best_speedup() const noexcept {
  const Nanoseconds least = std::max(run.critical_path, run.longest_turns);
  return least > 0 ? seconds(run.work) / seconds(least) : 1;
}

std::vector<Id> Report::kinds_by_work() const {
  std::vector<Id> kinds;
  for (Id id = 0; id < run.kinds.size(); ++id) {
    if (run.kinds[id].work > 0 || run.kinds[id].count > 0) {
      kinds.push_back(id);
    }
  }
  std::ranges::sort(kinds, {}, [this](Id id) { return std::pair(-run.kinds[id].work, id); });
  return kinds;
}

std::vector<std::string> Report::caveats() const {
  std::vector<std::string> all;
  if (run.is_partial) {
    all.emplace_back(
        "This trace is partial: the program crashed, was killed, is still running, or could write "
        "no more. The figures cover what was recorded.");
  }
  if (run.is_approximate) {
    all.emplace_back(
        "So many regions overlap that some dependences are coarser here than in the run. The real "
        "critical path may be shorter.");
  }
  if (run.longest_turns > run.critical_path) {
    all.push_back(
        fmt::format("Commutative tasks take turns for {}, so that and not the critical path limits "
                    "the speed-up.",
                    time_text(seconds(run.longest_turns))));
  }
  const auto lacks_line = [](const Kind& kind) { return kind.count > 0 && kind.file.empty(); };
  const auto users = std::span(run.kinds).subspan(3);
  if (!users.empty() && std::ranges::all_of(users, lacks_line)) {
    all.emplace_back("For source lines, compile with -g and install libdw1.");
  }
  return all;
}

std::string ranks_text(const Run& run) {
  if (run.is_workflow) {
    return " of " + count_text(run.ranks, "rank");
  }
  return run.ranks > 1 ? " and " + count_text(run.ranks - 1, "other rank") : "";
}

std::string summary_text(const Report& report) {
  const Run& run = report.run;
  std::string text;
  for (const Finding& finding : report.findings) {
    text +=
        finding.title + "\n" + wrapped(finding.evidence) + wrapped("Try: " + finding.advice) + "\n";
  }
  text +=
      fmt::format("{} on {}{}, with {}. Work {}, critical path {}, best speed-up {:.1f}x.\n",
                  time_text(seconds(run.length)), count_text(run.workers, "worker"),
                  ranks_text(run), count_text(run.task_count, "task"), time_text(seconds(run.work)),
                  time_text(seconds(run.critical_path)), report.best_speedup());
  text += kinds_text(report);
  for (const std::string& caveat : report.caveats()) {
    text += "Note:\n" + wrapped(caveat);
  }
  return text;
}

std::string summary_json(const Report& report) {
  const Run& run = report.run;
  Json summary{{"verdict", report.findings.front().id},
               {"findings", Json::array()},
               {"command", run.command},
               {"partial", run.is_partial},
               {"seconds", seconds(run.length)},
               {"workers", run.workers},
               {"cores", run.cores},
               {"ranks", run.ranks},
               {"tasks", run.task_count},
               {"dependences", run.dependence_count},
               {"barriers", run.barrier_count},
               {"bytes_moved", run.bytes_moved},
               {"work", seconds(run.work)},
               {"critical_path", seconds(run.critical_path)},
               {"best_speedup", report.best_speedup()},
               {"kinds", Json::array()},
               {"lanes", Json::array()}};
  for (const Finding& finding : report.findings) {
    summary["findings"].push_back({{"id", finding.id},
                                   {"title", finding.title},
                                   {"evidence", finding.evidence},
                                   {"advice", finding.advice},
                                   {"share", finding.share}});
  }
  for (const Id kind : report.kinds_by_work()) {
    summary["kinds"].push_back(kind_json(run.kinds[kind]));
  }
  for (const Id lane : run.lanes_in_order()) {
    summary["lanes"].push_back(lane_json(run.lanes[lane]));
  }
  for (const Prediction& point : report.curve) {
    summary["scaling"].push_back({{"workers", point.workers}, {"seconds", point.seconds}});
  }
  return summary.dump() + "\n";
}

}  // namespace heddle::report
