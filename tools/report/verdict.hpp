#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "run.hpp"

namespace heddle::report {

struct Finding {
  std::string_view id;  // For programs. It never changes.
  std::string title;
  std::string evidence;
  std::string advice;
  double share = 0;  // Of the workers' time.
};

/// What cost the most comes first. There is always one, if only that nothing is wrong.
std::vector<Finding> judge(const Run& run);

/// As in "solve (main.cpp:12)".
std::string place_of(const Kind& kind);

}  // namespace heddle::report
