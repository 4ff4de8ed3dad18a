#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <exception>

#include "build.hpp"
#include "commands.hpp"

namespace {

void add_simulate(CLI::App& app, heddle::tool::Simulation& wanted, bool& json) {
  CLI::App* simulate = app.add_subcommand("simulate", "Predict a run on a machine with devices");
  simulate->add_option("WORKLOAD", wanted.workload, "A tiled algorithm")
      ->required()
      ->check(CLI::IsMember({"cholesky", "lu", "gemm"}));
  simulate->add_option("--machine", wanted.machine, "Its description; by default, one with 8 GPUs");
  simulate
      ->add_option("--policy", wanted.policies, "As for HEDDLE_POLICY; by default, each in turn")
      ->delimiter(',')
      ->allow_extra_args(false);
  const CLI::Range extents(1, 1'000'000);
  simulate->add_option("--size", wanted.size, "The matrix's order")
      ->check(extents)
      ->capture_default_str();
  simulate->add_option("--tile", wanted.tile, "A tile's side")
      ->check(extents)
      ->capture_default_str();
  simulate->add_flag("--json", json, "Print one JSON object");
  simulate->callback([&] { heddle::tool::print_simulation(wanted, json); });
}

int run(int argc, char** argv) {
  using namespace heddle;
  CLI::App app("Heddle, a dataflow runtime for scientific computing", "heddle");
  app.set_version_flag("--version", fmt::format("heddle {}", build::version));
  app.require_subcommand(0, 1);

  bool json = false;
  CLI::App* info =
      app.add_subcommand("info", "Show the cores, the devices, the parts built and the settings");
  info->add_flag("--json", json, "Print one JSON object");
  info->callback([&] { tool::print_info(json); });

  tool::Simulation simulation;
  add_simulate(app, simulation, json);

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
  } else if (app.get_subcommands().empty()) {
    fmt::print(stderr, "{}", app.help());
  } else {
    return 0;
  }
  return 2;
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
