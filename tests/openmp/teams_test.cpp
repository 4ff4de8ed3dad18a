// Regions, barriers and loops, and how they share the pool with the C++ API.
#include <unistd.h>

#include <cfenv>
#include <mutex>
#include <numeric>
#include <set>
#include <vector>

#include "openmp/support.hpp"

namespace {

using namespace test;

class Teams : public AtEachSize {};
INSTANTIATE_TEST_SUITE_P(Sizes, Teams, team_sizes);

int last_rank = -1;
#pragma omp threadprivate(last_rank)

TEST_P(Teams, EveryMemberReallyRunsAndKeepsItsThread) {
#pragma omp parallel
  last_rank = omp_get_thread_num();
  for (const auto pause : {0ms, 0ms, 1ms, 2ms, 30ms}) {
    std::this_thread::sleep_for(pause);
    heddle::parallel_for(0, 100, [](int /*i*/) { spin_for(2us); });
    Meeting meeting(GetParam());
#pragma omp parallel
    {
      meeting.attend();
      EXPECT_EQ(last_rank, omp_get_thread_num());
    }
  }
}

TEST_P(Teams, ABarrierWaitsForEveryMemberAndTask) {
  std::mt19937 random(seed());
  std::vector<unsigned> delays(300);
  std::ranges::generate(delays, [&] { return random() % 50 == 0 ? 3000 : random() % 20; });
  std::vector<std::atomic<int>> arrivals(delays.size());
#pragma omp parallel
  for (std::size_t round = 0; round < delays.size(); ++round) {
    const bool is_late = static_cast<int>(round) % GetParam() == omp_get_thread_num();
#pragma omp task if (round % 2 == 0)
#pragma omp task if (round % 3 == 0)
    {
      spin_for(std::chrono::microseconds(is_late ? delays[round] : 0));
      ++arrivals[round];
    }
#pragma omp barrier
    EXPECT_EQ(arrivals[round], GetParam());
  }
}

/// Its barriers are outside the region's text, so they are not cancellation points.
int value_from_single() {
  int value = 0;
#pragma omp single copyprivate(value)
  {
    std::this_thread::sleep_for(20ms);
    value = 42;
  }
  return value;
}

TEST_P(Teams, CancellationOpensNoBarrierThatCannotActOnIt) {
  std::atomic<int> right = 0;
#pragma omp parallel
  {
    if (omp_get_thread_num() == 0) {
#pragma omp cancel parallel
    }
    right += value_from_single() + value_from_single() == 84 ? 1 : 0;
  }
  EXPECT_EQ(right, GetParam() - 1);
}

#ifdef __clang__  // libgomp does not pass them on, so GCC's programs set them in each thread.
TEST_P(Teams, GetTheLeadersFloatingPointModes) {
  for (const int mode : {FE_DOWNWARD, FE_UPWARD, FE_TONEAREST}) {
    std::fesetround(mode);
#pragma omp parallel
    EXPECT_EQ(std::fegetround(), mode);
  }
}
#endif

TEST_P(Teams, EveryScheduleRunsEachIterationOnceAndKnowsTheLast) {
  std::mt19937 random(seed());
  for (int round = 0; round < 400; ++round) {
    const long count = static_cast<long>(random() % (round % 4 == 0 ? 5000 : 60)) + 1;
    const long step = static_cast<long>(random() % 5) + 1;
    const auto slow = static_cast<long>(random()) % count;
    omp_set_schedule(static_cast<omp_sched_t>((random() % 4) + 1), static_cast<int>(random() % 5));
    std::vector<int> runs(static_cast<std::size_t>(count));
    long last = -1;
#pragma omp parallel for schedule(runtime) lastprivate(last)
    for (long i = (count - 1) * step; i >= 0; i -= step) {
      spin_for(i / step == slow ? 30us : 0us);
      ++runs[static_cast<std::size_t>(i / step)];
      last = i;
    }
    ASSERT_EQ(std::ranges::count(runs, 1), count) << "round " << round;
    ASSERT_EQ(last, 0) << "round " << round;
  }
}

TEST_P(Teams, MonotonicChunksComeInOrder) {
#pragma omp parallel
  {
    int previous = -1;
#pragma omp for schedule(monotonic : dynamic)
    for (int i = 0; i < 20'000; ++i) {
      EXPECT_LT(std::exchange(previous, i), i);
    }
  }
}

TEST_P(Teams, MembersCanBeManyLoopsApart) {
  constexpr int loops = 500;
  std::atomic<int> iterations = 0;
#pragma omp parallel
  {
    if (omp_get_thread_num() > 0) {
      EXPECT_TRUE(eventually([&] { return iterations == loops * 100; }));
    }
    for (int loop = 0; loop < loops; ++loop) {
#pragma omp for schedule(dynamic) nowait
      for (int i = 0; i < 100; ++i) {
        ++iterations;
      }
    }
  }
  EXPECT_EQ(iterations, loops * 100);
}

TEST(ADynamicLoop, GivesAwayAllThatABlockedMemberHasLeft) {
  std::atomic<int> done = 0;
#pragma omp parallel for schedule(dynamic) num_threads(2)
  for (int i = 0; i < 1000; ++i) {
    if (i == 3) {
      EXPECT_TRUE(eventually([&] { return done == 999; }));
    }
    ++done;
  }
}

TEST_P(Teams, ApplicationThreadsThatComeAndGoHaveTheirOwn) {
  for (int wave = 0; wave < 5; ++wave) {
    std::vector<std::jthread> threads(3);
    for (std::jthread& thread : threads) {
      thread = std::jthread([] {
        int sum = 0;
#pragma omp parallel for num_threads(GetParam()) reduction(+ : sum)
        for (int i = 0; i < 100; ++i) {
          sum += omp_get_num_threads();
        }
        EXPECT_EQ(sum, 100 * GetParam());
      });
    }
  }
  EXPECT_LE(threads_in_process(), 4 + (3 * GetParam()));
}

TEST(APause, EndsTheThreadsAndThePoolStartsNewOnes) {
  const long before = threads_in_process();
  omp_set_max_active_levels(2);
  for (int round = 0; round < 3; ++round) {
    std::atomic<int> members = 0;
#pragma omp parallel num_threads(3)
#pragma omp parallel num_threads(2)
    ++members;
    EXPECT_EQ(members, 6);
    EXPECT_EQ(omp_pause_resource_all(omp_pause_soft), 0);
    // ThreadSanitizer starts one thread of its own.
    EXPECT_TRUE(eventually([&] { return threads_in_process() <= before + 1; }));
  }
  for (int round = 0; round < 3; ++round) {
    Meeting meeting(heddle::worker_count());
    heddle::scope tasks;
    for (int task = 0; task < heddle::worker_count(); ++task) {
      tasks.spawn([&] { meeting.attend(); });
    }
    tasks.wait();
    EXPECT_EQ(omp_pause_resource_all(omp_pause_hard), 0);
  }
}

/// The threads that have come by.
class Visitors {
 public:
  void visit() {
    spin_for(20us);
    const std::lock_guard guard(mutex_);
    threads_.insert(gettid());
  }
  [[nodiscard]] int count() const { return static_cast<int>(threads_.size()); }

 private:
  std::mutex mutex_;
  std::set<pid_t> threads_;
};

TEST(OnePool, ServesRegionsAndTheApiInTurn) {
  Visitors visitors;
  for (int round = 0; round < 20; ++round) {
#pragma omp parallel
    visitors.visit();
    heddle::parallel_for(0, 100, [&](int /*i*/) { visitors.visit(); });
  }
  EXPECT_EQ(visitors.count(), heddle::worker_count());
}

TEST(OnePool, ServesRegionsInsideTheApisTasks) {
  Visitors visitors;
  std::array<int, 100> sums{};
  heddle::scope tasks;
  for (int& sum : sums) {
    tasks.spawn([&] {
#pragma omp parallel for reduction(+ : sum) schedule(dynamic)
      for (int i = 0; i < 10; ++i) {
        visitors.visit();
        sum += i;
      }
    });
  }
  tasks.wait();
  EXPECT_THAT(sums, testing::Each(45));
  EXPECT_LE(visitors.count(), heddle::worker_count());
}

TEST_P(Teams, TheApiWorksInsideRegionsAndTasks) {
  const auto sum_below = [](int bound) {
    return heddle::parallel_reduce(0, bound, 0, [](int i) { return i; }, std::plus{});
  };
#pragma omp parallel
  for (int round = 0; round < 20; ++round) {
    EXPECT_EQ(sum_below(1000), 499'500);
#pragma omp task
    {
      int outer = 0;
      int inner = 0;
      heddle::scope tasks;
      tasks.spawn([&] {
#pragma omp task shared(inner)
        inner = sum_below(100);
#pragma omp taskwait
      });
#pragma omp task shared(outer)
      outer = sum_below(10);
      tasks.wait();
#pragma omp taskwait
      EXPECT_EQ(outer + inner, 45 + 4950);
    }
  }
}

void misuse_a_lock() {
  omp_nest_lock_t uninitialised{};
  omp_set_nest_lock(&uninitialised);
}

TEST(AnError, OnEveryMemberOfATeamLetsTheExitHandlersFinish) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto on_four_threads = [] {
    std::atexit([] {
      std::this_thread::sleep_for(200ms);
      std::fputs("results saved\n", stderr);
    });
#pragma omp parallel num_threads(4)
    misuse_a_lock();
  };
  EXPECT_EXIT(on_four_threads(), testing::ExitedWithCode(1), "nestable lock.*results saved");
}

TEST(AnError, OnAThreadThatAnExitHandlerJoinsStillEndsTheProcess) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto twice = [] {
    std::atexit([] { std::thread(misuse_a_lock).join(); });
    misuse_a_lock();
  };
  EXPECT_EXIT(twice(), testing::ExitedWithCode(1), "nestable lock.*nestable lock");
}

}  // namespace
