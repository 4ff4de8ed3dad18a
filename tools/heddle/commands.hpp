// The subcommands of `heddle`. Each throws an exception to fail with a message.
#pragma once

#include <cstdio>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace heddle::tool {

void print_info(bool as_json);

struct Simulation {
  std::string workload;               // An algorithm, or a trace.
  std::string machine;                // Empty for the installed one, or the trace's own.
  std::vector<std::string> policies;  // Empty for all that come with Heddle.
  std::size_t workers = 0;            // Zero for the machine's.
  std::vector<std::size_t> nodes;     // Likewise if it is empty.
  bool is_spread = false;
  int size = 32768;
  int tile = 1024;
};

void print_simulation(const Simulation& wanted, bool as_json);
/// The same for a trace.
void print_prediction(const Simulation& wanted, bool as_json);

struct Reporting {
  std::string trace;
  std::string page;  // Like the next two, empty if it is not wanted.
  std::string perfetto{};
  std::string dot{};
  double from = 0;
  double to = std::numeric_limits<double>::infinity();
  bool as_json = false;
};

/// JSON goes to standard output, and text to `summary`. If that is null, it prints neither.
void make_report(Reporting wanted, std::FILE* summary);

/// The demos' names, built or not, with commas between them.
std::string demo_names();

/// Replaces this process with the demo.
[[noreturn]] void run_demo(const std::string& name, std::vector<std::string> arguments);

struct Launch {
  std::vector<std::string> command;
  std::string report;  // These four are empty if they are not wanted.
  std::string trace;
  std::string check;
  std::string shuffle;  // A seed, or "random".
  std::optional<double> timeout;
  bool as_json = false;
};

/// Runs the program on Heddle's OpenMP runtime, and gives the status that a shell would. Unless
/// there is more to do afterwards, the program replaces this process.
int run_program(Launch wanted);

}  // namespace heddle::tool
