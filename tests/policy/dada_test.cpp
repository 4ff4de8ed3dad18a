// The dual approximation against the exact optimum.
#include <limits>

#include "policy/policies.hpp"
#include "support/helpers.hpp"

namespace heddle::policy {
namespace {

using Times = std::vector<std::vector<prospect>>;  // By task, and then by executor.

double optimum_of(std::span<const std::vector<prospect>> tasks, std::vector<double>& loads,
                  double best) {
  const double so_far = std::ranges::max(loads);
  if (tasks.empty() || so_far >= best) {
    return std::min(so_far, best);
  }
  for (std::size_t executor = 0; executor < loads.size(); ++executor) {
    if (tasks.front()[executor].can_run) {
      const double before =
          std::exchange(loads[executor], loads[executor] + tasks.front()[executor].run);
      best = optimum_of(tasks.subspan(1), loads, best);
      loads[executor] = before;
    }
  }
  return best;
}

Times random_times(std::span<const processor> executors, std::mt19937& random) {
  std::lognormal_distribution<double> seconds(0, 0.3 * static_cast<double>(1 + (random() % 6)));
  Times times(2 + (random() % 8));
  for (std::vector<prospect>& task : times) {
    const auto lacking = random() % 8;
    const prospect on_cpu{
        .can_run = lacking != 0, .is_timed = lacking != 0, .run = seconds(random)};
    const prospect on_gpu{
        .can_run = lacking != 1, .is_timed = lacking != 1, .run = seconds(random)};
    for (const processor kind : executors) {
      task.push_back(kind == processor::cpu ? on_cpu : on_gpu);
    }
  }
  return times;
}

TEST(Dada, StaysWithinTwiceTheOptimumWithNoAffinity) {
  std::mt19937 random(test::seed());
  for (int round = 0; round < (test::is_sanitized ? 150 : 1500) && !HasFailure(); ++round) {
    std::vector<processor> executors(1 + (random() % 3), processor::cpu);
    executors.insert(executors.end(), 1 + (random() % 2), processor::cuda);
    const Times times = random_times(executors, random);
    std::vector<ready_task> tasks;
    for (const std::vector<prospect>& on : times) {
      tasks.push_back({.is_timed = true, .on = on});
    }
    make_dada()->place({.tasks = tasks, .executors = executors});

    std::vector<double> loads(executors.size());
    const double optimum = optimum_of(times, loads, std::numeric_limits<double>::infinity());
    for (const ready_task& task : tasks) {
      ASSERT_TRUE(task.executor && task.on[*task.executor].can_run);
      loads[*task.executor] += task.on[*task.executor].run;
    }
    EXPECT_LE(std::ranges::max(loads), 2 * optimum);
  }
}

TEST(Dada, KeepsATaskWithWhatItWritesUnlessThatIsMuchLater) {
  const std::array executors{processor::cpu, processor::cuda, processor::cuda};
  const auto place_with_wait = [&](double wait) {
    const std::array on{
        prospect{}, prospect{.can_run = true, .is_timed = true, .wait = 10, .run = 1},
        prospect{.can_run = true, .is_timed = true, .wait = wait, .run = 1, .updated_bytes = 8}};
    ready_task task{.is_timed = true, .on = on};
    make_dada()->place({.tasks = {&task, 1}, .executors = executors});
    return task.executor;
  };
  EXPECT_EQ(place_with_wait(12), 2);
  EXPECT_EQ(place_with_wait(30), 1);
}

}  // namespace
}  // namespace heddle::policy
