// These tests are ordinary OpenMP programs, linked with the compiler's own runtime.
#pragma once

#include <omp.h>
#include <sys/resource.h>

#include <filesystem>
#include <iterator>

#include "support/helpers.hpp"

namespace test {

/// Runs `body` as the one task of a team.
void in_team(int threads, auto body) {
#pragma omp parallel num_threads(threads)
#pragma omp single
  body();
}

inline long threads_in_process() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

inline long peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024;
}

/// Runs each test with teams of several sizes.
class AtEachSize : public testing::TestWithParam<int> {
 protected:
  void SetUp() override { omp_set_num_threads(GetParam()); }
  static void in_team(auto body) { test::in_team(GetParam(), body); }
};

inline const auto team_sizes = testing::Values(1, 2, 3, 8);

}  // namespace test
