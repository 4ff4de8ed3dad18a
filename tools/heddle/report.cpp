#include "report/report.hpp"

#include <fmt/format.h>

#include <fstream>
#include <heddle/error.hpp>
#include <set>
#include <system_error>

#include "build.hpp"
#include "commands.hpp"
#include "files/draft.hpp"
#include "files/programs.hpp"

namespace heddle::tool {
namespace {

/// An earlier file of that name stays whole until the new one is.
void write_file(const std::filesystem::path& path, const auto& write) {
  files::Draft draft(path);
  draft.write(write);
  draft.publish(files::Durability::cached);
}

report::Window window_of(const Reporting& wanted, const report::Run& run) {
  const double length = report::seconds(run.length);
  if (const bool is_valid = wanted.from <= length && wanted.from < wanted.to; !is_valid) {
    throw error(fmt::format("--from is {} s, but must be before --to and within the run's {} s",
                            wanted.from, length));
  }
  return {.from = static_cast<report::Nanoseconds>(wanted.from * 1e9),
          .to = static_cast<report::Nanoseconds>(std::min(wanted.to, length + 1) * 1e9)};
}

}  // namespace

void make_report(Reporting wanted, std::FILE* summary) {
  if (wanted.page.empty() && wanted.perfetto.empty() && wanted.dot.empty()) {
    wanted.page = wanted.trace + ".html";
  }
  std::set<std::filesystem::path> outputs;
  for (const std::string& output : {wanted.page, wanted.perfetto, wanted.dot}) {
    if (!output.empty() &&
        !outputs.insert(std::filesystem::absolute(output).lexically_normal()).second) {
      throw error(fmt::format("{} is named for two outputs", output));
    }
    if (std::error_code absent; std::filesystem::equivalent(output, wanted.trace, absent)) {
      throw error(fmt::format("{} is the trace itself; name another file", output));
    }
  }
  const report::Run run = report::read_run(wanted.trace);
  const report::Window window = window_of(wanted, run);
  const report::Report report(run);
  const auto write_if_wanted = [](const std::string& path, const auto& write) {
    if (!path.empty()) {
      write_file(path, write);
    }
  };
  write_if_wanted(wanted.page, [&](std::ostream& out) {
    write_page(out, report, window, files::installed(build::data_from_bin) / "report");
  });
  write_if_wanted(wanted.perfetto, [&](std::ostream& out) { write_perfetto(out, run, window); });
  write_if_wanted(wanted.dot, [&](std::ostream& out) { write_dot(out, run, window); });

  if (summary == nullptr) {
    return;
  }
  if (wanted.as_json) {
    fmt::print("{}", summary_json(report));
  } else {
    const std::string page = wanted.page.empty() ? "" : "\nThe page is " + wanted.page + "\n";
    fmt::print(summary, "{}{}", summary_text(report), page);
  }
}

}  // namespace heddle::tool
