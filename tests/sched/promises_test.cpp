// Promises 2 and 3: ready tasks start, idle workers sleep, and tasks in flight are bounded.
#include <malloc.h>
#include <sys/resource.h>

#include <vector>

#include "support/helpers.hpp"

namespace test {
namespace {

/// Above the most tasks that a scope can hold.
constexpr int past_the_bound = 40000;

TEST_F(WithHelpers, ATaskStartsThoughAllSleepAndItsCreatorNeverCallsAgain) {
  for (int round = 0; round < 5; ++round) {
    let_workers_sleep();
    Flag ran;
    heddle::scope tasks;
    tasks.spawn([&] { ran.raise(); });
    ran.await();
  }
}

// Each pause catches the workers at another step on their way to sleep.
TEST_F(WithHelpers, NoWakeUpIsLost) {
  std::mt19937 random(seed());
  std::atomic<int> done = 0;
  heddle::scope tasks;
  for (int round = 1; round <= 1500; ++round) {
    tasks.spawn([&] { ++done; });
    ASSERT_TRUE(eventually([&] { return done == round; }));
    if (random() % 2 == 0) {
      tasks.wait();
    }
    spin_for(std::chrono::microseconds(random() % 300));
  }
}

TEST_F(WithHelpers, EveryWorkerWakesForABurstOfTasks) {
  let_workers_sleep();
  Meeting everyone(heddle::worker_count());
  heddle::scope tasks;
  for (int i = 1; i < heddle::worker_count(); ++i) {
    tasks.spawn([&] { everyone.attend(); });
  }
  everyone.attend();
}

TEST_F(WithHelpers, AReadyTaskIsFoundBehindThousandsOfBlockedOnes) {
  int x = 0;
  Flag last_ran;
  heddle::scope tasks;
  tasks.spawn([&](int& /*x*/) { last_ran.await(); }, heddle::inout(x));
  for (int i = 0; i < 5000; ++i) {
    tasks.spawn([](int& value) { ++value; }, heddle::inout(x));
  }
  tasks.spawn([&] { last_ran.raise(); });
}

TEST_F(WithHelpers, TinyTasksStayWithTheOwnerOnlyWhileItFinishesThem) {
  for (const int priority : {0, 1}) {
    int x = 0;
    Meeting pair(2);
    heddle::scope tasks;
    tasks.spawn(heddle::options{.priority = priority}, [] {});
    for (int i = 0; i < 3 * past_the_bound; ++i) {
      tasks.spawn([](int& value) { ++value; }, heddle::inout(x));
    }
    tasks.spawn([&](int /*x*/) { pair.attend(); }, heddle::in(x));
    tasks.spawn([&](int /*x*/) { pair.attend(); }, heddle::in(x));
  }
}

long context_switches() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_nvcsw;  // NOLINT(*-union-access)
}

/// Whether, sooner or later, the process neither spins nor polls while this thread sleeps.
bool falls_quiet() {
  return eventually([] {
    const std::clock_t cpu_before = std::clock();
    const long switches_before = context_switches();
    std::this_thread::sleep_for(100ms);
    return std::clock() - cpu_before < CLOCKS_PER_SEC / 100 &&
           context_switches() - switches_before < 8;
  });
}

TEST(IdleWorkers, Sleep) {
  heddle::parallel_for(0, 1000, [](int /*i*/) { spin_for(5us); });
  EXPECT_TRUE(falls_quiet());
}

TEST(IdleWorkers, SleepWhileOneLongTaskBlocksTheRest) {
  int x = 0;
  heddle::scope tasks;
  tasks.spawn([](int& /*x*/) { EXPECT_TRUE(falls_quiet()); }, heddle::inout(x));
  for (int i = 0; i < past_the_bound; ++i) {
    tasks.spawn([](int& value) { ++value; }, heddle::inout(x));
  }
  tasks.wait();
  heddle::parallel_for(0, 2, [](int i) { EXPECT_TRUE(i == 0 || falls_quiet()); });
}

TEST(TasksInFlight, AreBoundedEvenBehindASlowTask) {
  int x = 0;
  int most = 0;
  std::atomic<int> alive = 0;
  heddle::scope tasks;
  tasks.spawn([](int& /*x*/) { std::this_thread::sleep_for(200ms); }, heddle::inout(x));
  for (int i = 0; i < 5 * past_the_bound; ++i) {
    tasks.spawn([kept = Tracked(alive)](int& value) { ++value; }, heddle::inout(x));
    most = std::max(most, alive.load());
  }
  tasks.wait();
  EXPECT_EQ(x, 5 * past_the_bound);
  EXPECT_LT(most, past_the_bound);
}

TEST_F(Alone, TheMemoryOfALargeScopeIsGivenBackDuringLaterOnes) {
  if (is_sanitized) {
    GTEST_SKIP() << "sanitizers have a heap of their own";
  }
  std::vector<int> cells(40000);
  const auto run_as_graph = [&](std::size_t cell_count) {
    heddle::scope tasks;
    for (std::size_t i = 0; i < cell_count; i += 2) {
      tasks.spawn(
          {.priority = 1}, [](int& to, const int& from) { to += from; }, heddle::inout(cells[i]),
          heddle::in(cells[i + 1]));
    }
    tasks.wait();
  };
  const auto heap_bytes = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };

  const std::size_t before = heap_bytes();
  run_as_graph(cells.size());
  for (int round = 0; round < 100; ++round) {
    run_as_graph(2);
  }
  EXPECT_LT(heap_bytes(), before + 3'000'000);  // Two of them may be spare chunks.
}

TEST_F(WithHelpers, OneBlockedTaskDoesNotHoldUpIndependentOnes) {
  Flag started;
  Flag all_spawned;
  std::atomic<int> done = 0;
  heddle::scope tasks;
  tasks.spawn([&] {
    started.raise();
    all_spawned.await();
  });
  started.await();
  for (int i = 0; i < 5 * past_the_bound; ++i) {
    tasks.spawn([&] { done.fetch_add(1, std::memory_order_relaxed); });
  }
  all_spawned.raise();
  tasks.wait();
  EXPECT_EQ(done, 5 * past_the_bound);
}

TEST(ApplicationThreads, ComeAndGo) {
  std::atomic<long> total = 0;
  const auto work = [&] {
    long sum = 0;
    heddle::scope tasks;
    for (int i = 0; i < 20; ++i) {
      const auto add = [](long& part) {
        part += heddle::parallel_reduce(0, 100, 0L, [](int j) { return j; }, std::plus{});
      };
      tasks.spawn(add, heddle::reduce(sum, 0, std::plus{}));
    }
    tasks.wait();
    total += sum;
  };
  for (int wave = 0; wave < 20; ++wave) {
    std::vector<std::jthread> threads(16);
    for (std::jthread& thread : threads) {
      thread = std::jthread(work);
    }
  }
  EXPECT_EQ(total, 20L * 16 * 20 * 4950);
}

}  // namespace
}  // namespace test
