// `heddle flow`. It is a program of its own, so that the other commands need none of its libraries.
#include <CLI/CLI.hpp>
#include <fstream>

#include "check/drawing.hpp"
#include "files/draft.hpp"
#include "platform/cpus.hpp"
#include "platform/errors.hpp"
#include "platform/settings.hpp"
#include "run/children.hpp"
#include "run/run.hpp"
#include "workflow/folder.hpp"

namespace heddle::flow {
namespace {

CLI::App* add_command(CLI::App& app, const std::string& name, const std::string& summary,
                      Workflow::Request& request) {
  CLI::App* command = app.add_subcommand(name, summary);
  command->add_option("APP", request.application, "The application's file")
      ->required()
      ->check(CLI::ExistingFile);
  command
      ->add_option("--components", request.folders,
                   "A folder of *.query files; by default APP's own")
      ->check(CLI::ExistingDirectory)
      ->allow_extra_args(false)
      ->type_name("DIR");
  command->add_option("-D", request.definitions, "Replace a word in every file")
      ->allow_extra_args(false)
      ->type_name("NAME=value");
  command->add_option("--ranks", request.ranks, "How many ranks the gangs form from")
      ->check(CLI::Range(1, 1'000'000));
  command->add_flag("--allow-races", request.allows_races, "Run racing calls in turn");
  return command;
}

void add_run_options(CLI::App& command, RunOptions& options) {
  command.get_option("--ranks")->description(
      "How many ranks to start; by default one for each core, or the largest gang");
  command.add_option("--in", options.inputs, "A scalar, a .npy file, or a collection's folder")
      ->allow_extra_args(false)
      ->type_name("NAME=VALUE");
  command.add_option("--out", options.out, "The folder for results, logs and checkpoints")
      ->capture_default_str()
      ->type_name("DIR");
  command
      .add_option("--launcher", options.launcher,
                  "What starts the ranks, such as srun; it gets -n RANKS, unless it has {ranks}")
      ->type_name("COMMAND");
  command.add_option("--exchange", options.exchange, "How arrays go from gang to gang")
      ->check(CLI::IsMember({"direct", "files"}))
      ->capture_default_str();
  command
      .add_option_function<std::string>(
          "--memory",
          [&](const std::string& size) {
            options.memory = platform::parse_size(size).value_or(0);
            if (options.memory == 0) {
              throw CLI::ValidationError("--memory", "expected a size such as 512M");
            }
          },
          "What a rank may hold between tasks; the rest goes to files")
      ->type_name("SIZE");
  command.add_option("--checkpoint-every", options.checkpoint, "The seconds between checkpoints")
      ->check(CLI::Range(0.0, 1e9))
      ->capture_default_str();
  command.add_option("--retries", options.retries, "How often to restart after a crash")
      ->check(CLI::Range(0, 1'000'000))
      ->capture_default_str();
  command.add_flag("--resume", options.resumes, "Go on from what --out has saved");
  command
      .add_option("--task-timeout", options.time_limits, "For each task, or for one component's")
      ->allow_extra_args(false)
      ->type_name("[COMPONENT=]SECONDS");
  command.add_option("--cache", options.cache, "Where compiled components are kept")
      ->type_name("DIR");
  command.add_option("--report", options.report, "Say where the time went, and write this page")
      ->type_name("FILE");
}

int largest_gang(const Workflow& workflow) {
  int largest = 1;
  for (const Component* component : workflow.components()) {
    largest = std::max(largest, component->chosen->gang_size);
  }
  return largest;
}

void write_drawing(const std::string& dot, const fs::path& file) {
  if (file.empty()) {
    fmt::print("{}", dot);
    return;
  }
  const std::string format = file.extension().native().substr(file.has_extension() ? 1 : 0);
  if (format == "dot" || format == "gv") {
    files::write_whole(file, dot);
    return;
  }
  if (format != "svg" && format != "png" && format != "pdf") {
    throw std::invalid_argument("-o needs a name that ends in .svg, .png, .pdf or .dot");
  }
  const directives::ScratchFolder scratch;
  files::write_whole(scratch.path() / "graph.dot", dot);
  const Children::Ending ending = Children().run(
      {"dot", "-T" + format, "-o", scratch.path() / "picture", scratch.path() / "graph.dot"});
  if (ending.status != 0) {
    throw std::runtime_error(trimmed(ending.output) + "; a picture needs Graphviz");
  }
  files::write_whole(file, files::read_whole(scratch.path() / "picture"));
}

int run_command(int argc, char** argv) {
  CLI::App app("Workflows of parallel components, in YML's files", "heddle flow");
  app.require_subcommand(1);
  Workflow::Request request;
  const CLI::App* checking = add_command(app, "check", "Report every fault, races too", request);
  CLI::App* drawing = add_command(app, "graph", "Draw the graph", request);
  std::string picture;
  std::size_t most_boxes = 100;
  drawing
      ->add_option("-o,--output", picture,
                   "A .svg, .png, .pdf or .dot file; by default it prints the last")
      ->type_name("FILE");
  drawing
      ->add_option("--fold", most_boxes, "With more tasks than this, draw a box for each statement")
      ->capture_default_str();
  RunOptions options;
  add_run_options(*add_command(app, "run", "Check, compile and run", request), options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& fault) {
    return app.exit(fault) == 0 ? 0 : 2;
  }

  request.allows_races =
      request.allows_races || drawing->parsed();  // A picture helps to find them.
  const Workflow workflow(request);
  if (checking->parsed()) {
    fmt::print("No faults. Tasks: {}. Components: {}. Ranks in the largest gang: {}.\n",
               workflow.graph.calls.size(), workflow.components().size(), largest_gang(workflow));
  } else if (drawing->parsed()) {
    write_drawing(draw(workflow, most_boxes), picture);
  } else {
    options.ranks =
        request.ranks.value_or(std::max(platform::default_worker_count(), largest_gang(workflow)));
    run(workflow, options);
  }
  return 0;
}

}  // namespace
}  // namespace heddle::flow

int main(int argc, char** argv) {
  using namespace heddle;
  try {
    return flow::run_command(argc, argv);
  } catch (const flow::Interrupted& interruption) {
    platform::warn("interrupted; --resume goes on from what has been saved");
    return 128 + interruption.signal;
  } catch (const flow::Fault& fault) {
    std::fprintf(stderr, "%s\n", fault.what());
  } catch (const std::filesystem::filesystem_error& fault) {
    platform::warn("cannot use " + fault.path1().native() + ": " + fault.code().message());
  } catch (const std::exception& fault) {
    platform::warn(platform::cause_of(fault));
  }
  return 1;
}
