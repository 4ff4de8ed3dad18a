#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <exception>

#include "build.hpp"
#include "commands.hpp"

namespace {

int run(int argc, char** argv) {
  using namespace heddle;
  CLI::App app("Heddle, a dataflow runtime for scientific computing", "heddle");
  app.set_version_flag("--version", fmt::format("heddle {}", build::version));
  app.require_subcommand(0, 1);

  bool json = false;
  CLI::App* info = app.add_subcommand("info", "Show the cores, the parts built and the settings");
  info->add_flag("--json", json, "Print one JSON object");
  info->callback([&] { tool::print_info(json); });

  CLI::App* demo = app.add_subcommand("demo", "Run an example: " + tool::demo_names());
  demo->footer("heddle demo NAME --help lists a demo's options.");
  demo->allow_extras();

  CLI::App* launch = app.add_subcommand("run", "Run a Heddle or OpenMP program on Heddle");
  std::vector<std::string> command;
  launch->add_option("PROGRAM", command, "The program and its arguments, after --");

  // Everything after a demo's name is the demo's own, --help included.
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() > 1 && words[0] == "demo" && !words[1].starts_with('-')) {
    tool::run_demo(words[1], {words.begin() + 2, words.end()});
  }
  // The same for a program, whose arguments must arrive exactly as they are.
  if (words.size() > 1 && words[0] == "run") {
    const auto first = words.begin() + (words[1] == "--" ? 2 : 1);
    if (first != words.end() && (words[1] == "--" || !first->starts_with('-'))) {
      return tool::run_program({first, words.end()});
    }
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& fault) {
    return app.exit(fault) == 0 ? 0 : 2;
  }
  if (demo->parsed()) {
    fmt::print(stderr, "heddle: name a demo first: {}\n", tool::demo_names());
  } else if (launch->parsed()) {
    fmt::print(stderr, "heddle: name a program, as in: heddle run -- ./program\n");
  } else if (!info->parsed()) {
    fmt::print(stderr, "{}", app.help());
  }
  return info->parsed() ? 0 : 2;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& fault) {
    std::fprintf(stderr, "%s\n", fault.what());
    return 1;
  }
}
