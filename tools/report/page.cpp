// Fills in page/report.html. All that can be read without scripts is written here.
#include <fmt/args.h>
#include <fmt/format.h>

#include <fstream>
#include <heddle/error.hpp>
#include <sstream>

#include "report.hpp"
#include "text.hpp"

namespace heddle::report {
namespace {

constexpr std::size_t most_kinds_in_table = 500;
constexpr std::size_t colour_count = 10;  // In report.css. Lesser kinds share the last.

std::string contents_of(const std::filesystem::path& path) {
  const std::ifstream file(path);
  if (!file) {
    throw error(fmt::format("{} is missing; `heddle info` says what to install", path.native()));
  }
  return (std::ostringstream() << file.rdbuf()).str();
}

std::string verdict_html(const Report& report) {
  std::string html;
  for (const Finding& finding : report.findings) {
    html += fmt::format(
        R"(<article class="finding" id="{}"><h2>{}</h2><p>{}</p><p><strong>Try:</strong> {}</p></article>)",
        finding.id, for_html(finding.title), for_html(finding.evidence), for_html(finding.advice));
  }
  for (const std::string& caveat : report.caveats()) {
    html += fmt::format(R"(<p class="caveat">{}</p>)", for_html(caveat));
  }
  return html;
}

std::string lanes_html(const Run& run) {
  std::string html;
  for (const Id id : run.lanes_in_order()) {
    const Lane& lane = run.lanes[id];
    std::string bar;
    std::string cells;
    for (std::size_t state = 0; state < state_names.size(); ++state) {
      const double share = seconds(lane.times.at(state)) / std::max(seconds(run.length), 1e-9);
      bar += fmt::format(R"(<i class="{}" style="width:{:.2f}%"></i>)", state_names.at(state),
                         100 * share);
      cells += fmt::format("<td>{}</td>", percent_text(share));
    }
    html += fmt::format(R"(<tr><th>{}</th><td class="bar"><div>{}</div></td>{}<td>{}</td></tr>)",
                        for_html(lane.name), bar, cells, number_text(lane.steals));
  }
  return html;
}

std::string kinds_html(const Report& report) {
  std::string html;
  const std::vector<Id> kinds = report.kinds_by_work();
  for (std::size_t rank = 0; rank < std::min(kinds.size(), most_kinds_in_table); ++rank) {
    const Kind& kind = report.run.kinds[kinds[rank]];
    const std::string file = std::filesystem::path(kind.file).filename();
    html += fmt::format(
        R"(<tr><th><i class="swatch kind-{}"></i>{}</th><td class="source" title="{}">{}</td>)"
        "<td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>\n",
        std::min(rank, colour_count - 1), for_html(kind.name), for_html(kind.file),
        kind.file.empty() ? "" : fmt::format("{}:{}", for_html(file), kind.line),
        number_text(kind.count), time_text(seconds(kind.work)),
        percent_text(seconds(kind.work) / std::max(seconds(report.run.work), 1e-9)),
        time_text(kind.mean_seconds()),
        kind.category == Category::task ? time_text(seconds(kind.longest)) : "",
        time_text(seconds(kind.critical)));
  }
  if (kinds.size() > most_kinds_in_table) {
    html += fmt::format("<tr><th>and {} more</th></tr>", kinds.size() - most_kinds_in_table);
  }
  return html;
}

std::string curve_html(const Report& report) {
  std::string html;
  for (const Prediction& point : report.curve) {
    html += fmt::format("<tr><td>{}</td><td>{}</td><td>{:.1f}x</td></tr>", point.workers,
                        time_text(point.seconds), speedup_of(report.run, point));
  }
  return html;
}

std::string scripts_in(const std::filesystem::path& sources) {
  std::string html;
  for (const char* name :
       {"d3.min.js", "common.js", "timeline.js", "graph.js", "curve.js", "main.js"}) {
    html += "<script>\n" + contents_of(sources / name) + "</script>\n";
  }
  return html;
}

}  // namespace

void write_page(std::ostream& out, const Report& report, Window window,
                const std::filesystem::path& sources) {
  const Run& run = report.run;
  fmt::dynamic_format_arg_store<fmt::format_context> parts;
  const auto add = [&](const char* name, const std::string& html) {
    parts.push_back(fmt::arg(name, html));
  };
  add("style", contents_of(sources / "report.css"));
  add("command", for_html(run.command));
  add("verdict", verdict_html(report));
  add("length", time_text(seconds(run.length)));
  add("workers", number_text(run.workers));
  add("cores", count_text(run.cores, "core"));
  add("tasks", number_text(run.task_count));
  add("dependences", count_text(run.dependence_count, "dependence"));
  add("work", time_text(seconds(run.work)));
  add("critical_path", time_text(seconds(run.critical_path)));
  add("best_speedup", fmt::format("{:.1f}x", report.best_speedup()));
  add("lanes", lanes_html(run));
  add("kinds", kinds_html(report));
  add("curve", curve_html(report));
  add("data", page_data(report, window));
  add("scripts", scripts_in(sources));
  out << fmt::vformat(contents_of(sources / "report.html"), parts);
}

}  // namespace heddle::report
