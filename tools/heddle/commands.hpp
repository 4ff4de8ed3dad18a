// The subcommands of `heddle`. Each throws an exception to fail with a message.
#pragma once

#include <string>
#include <vector>

namespace heddle::tool {

void print_info(bool as_json);

struct Simulation {
  std::string workload;
  std::string machine;                // Empty for the one that is installed.
  std::vector<std::string> policies;  // Empty for all that come with Heddle.
  int size = 32768;
  int tile = 1024;
};

void print_simulation(const Simulation& wanted, bool as_json);

/// The demos' names, built or not, with commas between them.
std::string demo_names();

/// Replaces this process with the demo.
[[noreturn]] void run_demo(const std::string& name, std::vector<std::string> arguments);

/// Replaces this process with the program, on Heddle's OpenMP runtime. If it cannot be started,
/// this gives the status that a shell would.
int run_program(const std::vector<std::string>& command);

}  // namespace heddle::tool
