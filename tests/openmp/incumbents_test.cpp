// Programs on which libgomp or libomp hangs, crashes or uses far too much. Each test has a process
// of its own. run_test.py has those that need several files.
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <set>
#include <vector>

#include "openmp/support.hpp"

namespace {

using namespace test;

constexpr long little_memory = 64;

int count_members(int threads) {
  int members = 0;
#pragma omp parallel num_threads(threads) reduction(+ : members)
  members += 1;
  return members;
}

pid_t fork_to(auto is_right) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(200);
    _exit(is_right() ? 0 : 1);
  }
  return child;
}

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

long fib_with_priorities(int n) {
  if (n < 2) {
    return n;
  }
  long a = 0;
  long b = 0;
#pragma omp task shared(a) priority(n % 4)
  a = fib_with_priorities(n - 1);
#pragma omp task shared(b) priority((n + 1) % 3)
  b = fib_with_priorities(n - 2);
#pragma omp taskwait
  return a + b;
}

TEST(Fork, ARegionWorksInTheChildAndInTheParent) {
  for (const auto pause : {0ms, 30ms}) {
    ASSERT_EQ(count_members(3), 3);
    std::this_thread::sleep_for(pause);
    const pid_t child = fork_to([] {
      long result = 0;
      in_team(3, [&] { result = fib_with_priorities(15); });
      return result == 610 && count_members(4) == 4;
    });
    EXPECT_EQ(count_members(3), 3);
    EXPECT_EQ(status_of(child), 0);
  }
}

// A runtime that spins through its time slices would need twenty minutes.
TEST(Fork, ProcessesThatShareOneCoreKeepGoing) {
  const int cpu = sched_getcpu();
  const auto meet_often = [cpu] {
    long meetings = 0;
#pragma omp parallel num_threads(2) reduction(+ : meetings)
    {
      cpu_set_t one;
      CPU_ZERO(&one);
      CPU_SET(cpu, &one);
      sched_setaffinity(0, sizeof one, &one);
      for (int round = 0; round < 100'000; ++round) {
        ++meetings;
#pragma omp barrier
      }
    }
    return meetings == 200'000;
  };
  for (const pid_t child : {fork_to(meet_often), fork_to(meet_often), fork_to(meet_often)}) {
    EXPECT_EQ(status_of(child), 0);
  }
}

TEST(Priorities, MixedOnesWorkInRecursiveTasks) {
  ASSERT_EQ(omp_get_max_task_priority(), 3);
  for (const int threads : {1, 2, 8}) {
    in_team(threads, [] { EXPECT_EQ(fib_with_priorities(20), 6765); });
  }
}

TEST(Threads, AreReusedWhenTeamsChangeSize) {
  std::set<pid_t> seen;
  for (int round = 0; round < 100; ++round) {
#pragma omp parallel num_threads(round % 2 == 0 ? 4 : 2)
#pragma omp critical
    seen.insert(gettid());
  }
  EXPECT_EQ(seen.size(), 4);
}

TEST(Mutexinoutset, LetsALaterTaskGoFirstButNeverTwoAtOnce) {
  Flag later_has_run;
  int gate = 0;
  std::vector<int> order;
  in_team(2, [&] {
#pragma omp task depend(out : gate) shared(later_has_run)
    later_has_run.await();
#pragma omp task depend(in : gate) depend(mutexinoutset : order) shared(order)
    order.push_back(1);
#pragma omp task depend(mutexinoutset : order) shared(order, later_has_run)
    {
      later_has_run.raise();
      spin_for(5ms);
      order.push_back(2);
    }
  });
  EXPECT_THAT(order, testing::ElementsAre(2, 1));
}

TEST(Memory, HalfAMillionTasksBlockedBehindOne) {
  int gate = 0;
  std::atomic<long> sum = 0;
  in_team(2, [&] {
#pragma omp task depend(out : gate) shared(gate)
    {
      std::this_thread::sleep_for(300ms);
      gate = 1;
    }
    for (int i = 0; i < 500'000; ++i) {
#pragma omp task depend(in : gate) shared(gate, sum)
      sum += gate;
    }
  });
  EXPECT_EQ(sum, 500'000);
  EXPECT_LT(peak_megabytes(), little_memory);
}

TEST(Memory, DistinctAddressesWithFrequentWaits) {
  std::vector<char> cells(400'000);
  in_team(2, [&] {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      char* cell = &cells[i];
#pragma omp task depend(inout : cell[0]) priority(1)
      ++*cell;
      if (i % 100 == 99) {
#pragma omp taskwait
      }
    }
  });
  EXPECT_EQ(std::ranges::count(cells, 1), cells.size());
  EXPECT_LT(peak_megabytes(), little_memory);
}

TEST(Memory, AnUntiedTaskWithTenMillionChildren) {
  static std::atomic<long> children = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp task untied
  for (int i = 0; i < 10'000'000; ++i) {
#pragma omp task
    children.fetch_add(1, std::memory_order_relaxed);
  }
  EXPECT_EQ(children, 10'000'000);
  EXPECT_LT(peak_megabytes(), little_memory);
}

void pass_on(std::atomic<long>* links, int left) {
  ++*links;
  if (left > 1) {
#pragma omp task
    pass_on(links, left - 1);
  }
}

TEST(Memory, AChainOfTasksThatEachCreateTheNext) {
  for (const int threads : {1, 2}) {
    std::atomic<long> links = 0;
    in_team(threads, [&] { pass_on(&links, 200'000); });
    EXPECT_EQ(links, 200'000);
  }
  EXPECT_LT(peak_megabytes(), little_memory);
}

}  // namespace
