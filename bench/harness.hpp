// What every benchmark program shares. A program runs the workload named on its command line,
// checks the result, and prints one "name value" line for each figure.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <vector>

namespace bench {

using Arguments = std::vector<std::string>;
using Workloads = std::map<std::string, std::function<void(const Arguments&)>>;

inline void report(const std::string& name, double value) {
  std::printf("%s %.15g\n", name.c_str(), value);
}

inline void require(bool correct, const char* what) {
  if (!correct) {
    std::fprintf(stderr, "wrong result: %s\n", what);
    std::_Exit(1);
  }
}

double seconds_of(auto action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// `attempt` returns the seconds that it measured.
double best_of(int repeats, auto attempt) {
  double best = std::numeric_limits<double>::infinity();
  for (int repeat = 0; repeat < repeats; ++repeat) {
    best = std::min(best, attempt());
  }
  return best;
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The driver sets this, and each runtime's own setting to match.
inline int threads() {
  const char* text = std::getenv("BENCH_THREADS");
  return text != nullptr ? std::stoi(text) : 2;
}

inline int dispatch(const Workloads& workloads, int argc, char** argv) {
  const auto found = argc > 1 ? workloads.find(argv[1]) : workloads.end();
  if (found == workloads.end()) {
    std::fprintf(stderr, "name one of these workloads:\n");
    for (const auto& entry : workloads) {
      std::fprintf(stderr, "  %s\n", entry.first.c_str());
    }
    return 2;
  }
  found->second(Arguments(argv + 2, argv + argc));
  return 0;
}

}  // namespace bench
