#pragma once

#include <string>
#include <vector>

#include "check/workflow.hpp"

namespace heddle::flow {

struct RunOptions {
  int ranks = 1;
  std::vector<std::string> inputs;
  std::string out = "out";
  std::string launcher;
  std::string cache;
  std::string exchange = "direct";
  std::size_t memory = 0;
  double checkpoint = 60;
  int retries = 2;
  bool resumes = false;
  std::vector<std::string> time_limits;
  std::string report;
};

/// Compiles, runs, retries and publishes. Throws if it fails, with a whole message.
void run(const Workflow& workflow, const RunOptions& options);

}  // namespace heddle::flow
