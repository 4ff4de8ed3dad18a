#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <exception>
#include <filesystem>
#include <set>

#include "build.hpp"
#include "commands.hpp"
#include "parts.hpp"

namespace {

void add_simulate(CLI::App& app, heddle::tool::Simulation& wanted, bool& json) {
  CLI::App* simulate = app.add_subcommand("simulate", "Predict a run on another machine");
  simulate->add_option("TRACE", wanted.workload, "A recorded run, or else cholesky, lu or gemm")
      ->required();
  simulate->add_option("--workers", wanted.workers, "CPU workers; by default, the machine's")
      ->check(CLI::Range(1, 1'000'000));
  simulate->add_option("--machine", wanted.machine,
                       "Its description; by default the trace's own, 8 GPUs, or a cluster");
  simulate->add_option("--nodes", wanted.nodes, "Simulate a cluster of each of these sizes")
      ->check(CLI::Range(1, 4096))
      ->delimiter(',')
      ->allow_extra_args(false);
  simulate->add_flag("--spread", wanted.is_spread, "The matrix lives on the nodes, not on rank 0");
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
  simulate->callback([&, simulate] {
    if (std::set<std::string>{"cholesky", "lu", "gemm"}.contains(wanted.workload)) {
      heddle::tool::print_simulation(wanted, json);
    } else if (!std::filesystem::exists(wanted.workload)) {
      throw CLI::ValidationError(wanted.workload, "it is no file, and not cholesky, lu or gemm");
    } else if (simulate->count("--size") + simulate->count("--tile") > 0 || wanted.is_spread) {
      throw CLI::ValidationError("--size, --tile and --spread", "they do not apply to a trace");
    } else {
      heddle::tool::print_prediction(wanted, json);
    }
  });
}

void add_report(CLI::App& app, heddle::tool::Reporting& wanted) {
  CLI::App* report = app.add_subcommand("report", "Explain a recorded run");
  report->add_option("TRACE", wanted.trace, "What HEDDLE_TRACE recorded")->required();
  report->add_option("-o,--output", wanted.page,
                     "The page; by default TRACE.html, unless it exports");
  report->add_option("--perfetto", wanted.perfetto, "Export the timeline as JSON, for Perfetto");
  report->add_option("--dot", wanted.dot, "Export the graph of tasks, for Graphviz");
  const CLI::Range times(0.0, 1e7);
  report->add_option("--from", wanted.from, "Where the timeline and graph begin, in seconds")
      ->check(times);
  report->add_option("--to", wanted.to, "Where they end")->check(times);
  report->add_flag("--json", wanted.as_json, "Print one JSON object");
  report->callback([&] { heddle::tool::make_report(wanted, stdout); });
}

CLI::App* add_run(CLI::App& app, heddle::tool::Launch& wanted) {
  CLI::App* launch = app.add_subcommand("run", "Run a Heddle or OpenMP program on Heddle");
  launch->footer("The program and its arguments come last, as in: heddle run --check -- ./program");
  CLI::Option* report =
      launch->add_option("--report", wanted.report, "Say why it was slow, and write this page");
  launch->add_option("--trace", wanted.trace, "Record the run in this file");
  launch->add_flag("--check{1}", wanted.check, "Check the declarations; =all spares no time");
  launch->add_flag("--shuffle{random}", wanted.shuffle,
                   "Run a random legal order; =SEED repeats one");
  launch
      ->add_option("--timeout", wanted.timeout,
                   "After so many seconds, say what it waits for, and end it")
      ->check(CLI::Range(0.001, 1e9));
  launch
      ->add_flag("--json", wanted.as_json, "Print the report as one JSON object, and nothing else")
      ->needs(report);
  return launch;
}

/// Takes the program and its arguments out of the words, since they must arrive exactly as they
/// are.
std::vector<std::string> take_command(const CLI::App& launch, std::vector<std::string>& words) {
  std::size_t end = 1;
  while (end < words.size() && words[end] != "--" && words[end].starts_with('-')) {
    const CLI::Option* option = launch.get_option_no_throw(words[end]);
    end += option != nullptr && option->get_items_expected_max() > 0 ? 2U : 1U;
  }
  if (end >= words.size()) {
    return {};
  }
  std::vector command(
      words.begin() + static_cast<std::ptrdiff_t>(end + (words[end] == "--" ? 1 : 0)), words.end());
  words.resize(end);
  return command;
}

int run(int argc, char** argv) {
  using namespace heddle;
  CLI::App app("Heddle, a dataflow runtime for scientific computing", "heddle");
  app.set_version_flag("--version", fmt::format("heddle {}", build::version));
  app.require_subcommand(0, 1);

  bool json = false;
  CLI::App* info =
      app.add_subcommand("info", "Show the cores, the devices, the parts and the settings");
  info->add_flag("--json", json, "Print one JSON object");
  info->callback([&] { tool::print_info(json); });

  tool::Simulation simulation;
  add_simulate(app, simulation, json);

  CLI::App* demo = app.add_subcommand("demo", "Run an example: " + tool::demo_names());
  demo->footer("heddle demo NAME --help lists a demo's options.");
  demo->allow_extras();

  app.add_subcommand("cc", "Compile C, with --ompss or --xmp for its directives");
  app.add_subcommand("c++", "Compile C++, with --ompss for its directives");
  app.add_subcommand("flow", "Check, draw or run a workflow of parallel components");
  app.add_subcommand("psy", "Generate the PSy layer of a Fortran model");

  tool::Launch launch_wanted;
  const CLI::App* launch = add_run(app, launch_wanted);
  tool::Reporting reporting;
  add_report(app, reporting);

  // Everything after a demo's name is the demo's own, --help included.
  std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() > 1 && words[0] == "demo" && !words[1].starts_with('-')) {
    tool::run_demo(words[1], {words.begin() + 2, words.end()});
  }
  if (!words.empty() && (words[0] == "cc" || words[0] == "c++")) {
    tool::run_part("heddle cc", words);
  }
  if (!words.empty() && words[0] == "flow") {
    tool::run_part("heddle flow", {words.begin() + 1, words.end()});
  }
  if (!words.empty() && words[0] == "psy") {
    tool::run_part("heddle psy", {words.begin() + 1, words.end()});
  }
  if (!words.empty() && words[0] == "run") {
    launch_wanted.command = take_command(*launch, words);
  }
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& fault) {
    return app.exit(fault) == 0 ? 0 : 2;
  }
  if (!launch_wanted.command.empty()) {
    return tool::run_program(launch_wanted);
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
  } catch (const std::system_error& fault) {
    std::fprintf(stderr, "heddle: %s\n", fault.what());
    return 1;
  } catch (const std::exception& fault) {
    std::fprintf(stderr, "%s\n", fault.what());
    return 1;
  }
}
