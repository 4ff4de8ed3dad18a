// Random trees of tasks give the sequential result.
#include "openmp/random_tasks.hpp"

namespace {

using namespace test;

class RandomTasks : public AtEachSize {};
INSTANTIATE_TEST_SUITE_P(Sizes, RandomTasks, team_sizes);

TEST_P(RandomTasks, GiveTheSequentialResult) {
  std::mt19937 random(seed());
  for (int program = 0; program < 60; ++program) {
    std::vector<omp::Step> expected(3);
    for (omp::Step& root : expected) {
      root = omp::random_root(random, 60);
    }
    std::vector<omp::Step> roots = expected;
    for (omp::Step& root : expected) {
      omp::run_root(root, false);
    }
#pragma omp parallel for schedule(dynamic)
    for (omp::Step& root : roots) {
      omp::run_root(root, true);
    }
    ASSERT_TRUE(roots == expected) << "program " << program;
  }
}

}  // namespace
