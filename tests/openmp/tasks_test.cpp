// When tasks run and on which thread. GCC's suite covers what each construct computes.
#include <array>
#include <vector>

#include "openmp/support.hpp"

namespace {

using namespace test;
using testing::ElementsAre;

class Tasks : public AtEachSize {};
INSTANTIATE_TEST_SUITE_P(Sizes, Tasks, team_sizes);

TEST(ATask, RunsWhileItsCreatorSpinsOrSleeps) {
  for (const auto idle_for : {0ms, 50ms}) {
    std::atomic<bool> spun = false;
    Flag slept;
    in_team(2, [&] {
      std::this_thread::sleep_for(idle_for);
#pragma omp task shared(spun)
      spun = true;
      while (!spun) {
      }
#pragma omp task shared(slept) depend(out : slept)
      slept.raise();
      slept.await();
    });
  }
}

TEST(ATask, OutlivesItsParentAndATaskwaitAboveThat) {
  Flag waited;
  Flag finished;
  in_team(3, [&] {
    Flag started;
#pragma omp task shared(started, waited, finished)
    {
#pragma omp task shared(started, waited, finished)
      {
        started.raise();
        waited.await();
        finished.raise();
      }
      started.await();
    }
    started.await();  // The taskwait would be free to run the grandchild itself.
#pragma omp taskwait
    waited.raise();
  });
  EXPECT_TRUE(finished.is_raised());
}

TEST(ATaskgroup, DoesNotWaitForOlderSiblings) {
  Flag started;
  Flag group_is_over;
  in_team(2, [&] {
    int result = 0;
#pragma omp task shared(started, group_is_over)
    {
      started.raise();
      group_is_over.await();
    }
    started.await();
#pragma omp taskgroup
    {
#pragma omp task shared(result)
      result = 1;
    }
    EXPECT_EQ(result, 1);
    group_is_over.raise();
  });
}

struct Lineage {
  const Lineage* parent;

  [[nodiscard]] bool descends_from(const Lineage* ancestor) const {
    return ancestor == nullptr || parent == ancestor ||
           (parent != nullptr && parent->descends_from(ancestor));
  }
};

thread_local const Lineage* suspended_here = nullptr;

void branch(const Lineage* parent, int depth) {
  const Lineage self{parent};
  EXPECT_TRUE(self.descends_from(suspended_here));
  const Lineage* before = std::exchange(suspended_here, &self);
  spin_for(depth == 0 ? 5us : 0us);
  for (int child = 0; child < 3 && depth > 0; ++child) {
#pragma omp task shared(self) priority(child == 2 ? depth % 2 : 0)
    branch(&self, depth - 1);
#pragma omp taskyield
  }
#pragma omp taskwait
  suspended_here = before;
}

TEST_P(Tasks, AThreadStartsOnlyDescendantsOfItsSuspendedTasks) {
#pragma omp parallel
  for (int root = 0; root < 3; ++root) {
#pragma omp task
    branch(nullptr, 5);
  }
}

TEST_P(Tasks, CanWaitWhileHoldingALockThatTheirSiblingsWant) {
  int count = 0;
  in_team([&] {
    for (int i = 0; i < 200; ++i) {
#pragma omp task shared(count)
#pragma omp critical
      {
#pragma omp task shared(count)
        ++count;
#pragma omp taskwait
      }
    }
  });
  EXPECT_EQ(count, 200);
}

TEST_P(Tasks, StayInTheirTeam) {
  omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
  {
    const int outer = omp_get_thread_num();
    in_team([&] {
      for (int i = 0; i < 200; ++i) {
#pragma omp task
        {
          spin_for(5us);
          EXPECT_EQ(omp_get_ancestor_thread_num(1), outer);
          EXPECT_EQ(omp_get_num_threads(), GetParam());
        }
      }
    });
  }
}

TEST_P(Tasks, ADetachedOneEndsWhenAForeignThreadSays) {
  std::jthread foreign;
  int value = 0;
  int seen = 0;
  in_team([&] {
    omp_event_handle_t event{};
#pragma omp task detach(event) depend(out : value) shared(value)
    value = 1;
#pragma omp task depend(in : value) shared(value, seen)
    seen = value;
    foreign = std::jthread([event] {
      std::this_thread::sleep_for(20ms);
      omp_fulfill_event(event);
    });
  });
  EXPECT_EQ(seen, 1);
}

TEST_P(Tasks, TheBoundOnTasksYieldsToAnEventThatTheCreatorFulfils) {
  int gate = 0;
  std::atomic<int> count = 0;
  in_team([&] {
    omp_event_handle_t event{};
#pragma omp task detach(event) depend(out : gate) shared(gate)
    gate = 1;
    for (int i = 0; i < 100'000; ++i) {
#pragma omp task depend(in : gate) shared(count)
      ++count;
    }
    EXPECT_EQ(count, 0);
    omp_fulfill_event(event);
  });
  EXPECT_EQ(count, 100'000);
}

TEST_P(Tasks, ALaterOneCanFulfilTheEventOfManyThatAreBlocked) {
  int gate = 0;
  std::atomic<int> count = 0;
  in_team([&] {
    omp_event_handle_t event{};
#pragma omp task detach(event) depend(out : gate) shared(gate)
    gate = 1;
    for (int i = 0; i < 100'000; ++i) {
#pragma omp task depend(in : gate) shared(count)
      ++count;
    }
#pragma omp task
    omp_fulfill_event(event);
  });
  EXPECT_EQ(count, 100'000);
}

void fulfil_in_grandchild(omp_event_handle_t event) {
#pragma omp task firstprivate(event)
#pragma omp task firstprivate(event)
  omp_fulfill_event(event);
}

TEST_P(Tasks, AGrandchildCanFulfilAnEventThatEveryMemberAwaits) {
  static std::atomic<int> bodies;
  bodies = 0;
#pragma omp parallel
  {
    omp_event_handle_t event{};
#pragma omp task
    ++bodies;
#pragma omp taskgroup
    {
#pragma omp task detach(event)
      ++bodies;
      fulfil_in_grandchild(event);
    }
#pragma omp task detach(event)
    ++bodies;
    fulfil_in_grandchild(event);
#pragma omp taskwait
  }
  EXPECT_EQ(bodies, 3 * GetParam());
}

TEST_P(Tasks, EveryMemberCanPollForItsOwnWithTaskyield) {
#pragma omp parallel
  {
    Flag has_run;
#pragma omp task shared(has_run)
#pragma omp task shared(has_run)
    has_run.raise();
    while (!has_run.is_raised()) {
#pragma omp taskyield
    }
#pragma omp barrier
    EXPECT_TRUE(has_run.is_raised());
  }
}

void print_after_an_event() {
  static int token = 0;
  omp_event_handle_t event{};
#pragma omp task detach(event) depend(out : token)
  ++token;
#pragma omp task depend(in : token)
  std::fprintf(stderr, "token %d\n", token);
  omp_fulfill_event(event);
}

TEST(ATask, OutsideAnyRegionRunsBeforeItsThreadOrProcessEnds) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto on_two_threads = [] {
    std::thread(print_after_an_event).join();
    print_after_an_event();
    std::exit(0);
  };
  EXPECT_EXIT(on_two_threads(), testing::ExitedWithCode(0), "token 1\ntoken 2\n");
}

TEST_P(Tasks, CancelledOnesDestroyTheirCopiesAndReleaseTheirSuccessors) {
  ASSERT_TRUE(omp_get_cancellation());
  std::atomic<int> alive = 0;
  int value = 0;
  in_team([&] {
    const Tracked original(alive);
#pragma omp taskgroup
    {
#pragma omp task depend(out : value)
      {
#pragma omp cancel taskgroup
      }
      for (int i = 0; i < 100; ++i) {
#pragma omp task depend(inout : value) firstprivate(original) shared(value)
        {
#pragma omp cancellation point taskgroup
          ++value;
        }
      }
    }
    EXPECT_EQ(alive, 1);
#pragma omp task depend(inout : value) shared(value)
    value += 1000;
  });
  EXPECT_EQ(value, 1000);
}

/// Its copy constructor creates a task, and waits for it.
struct CopiedByATask {
  int value = 7;

  CopiedByATask() = default;
  CopiedByATask(const CopiedByATask& other) : value(0) {
    int* own = &value;
    const int given = other.value;
#pragma omp task
    *own = given;
#pragma omp taskwait
  }
};

TEST_P(Tasks, TakeDataOfAnyShape) {
  static std::atomic<int> sum;
  sum = 0;
  in_team([] {
    const CopiedByATask seven;
    for (int i = 0; i < 300; ++i) {
      const auto small = static_cast<char>(i % 2);
#pragma omp task firstprivate(small)
      sum += small;
#pragma omp task firstprivate(seven)
      sum += seven.value;
    }
  });
  EXPECT_EQ(sum, 150 + (300 * 7));
}

/// Adds to each element how many iterations its task has run, and gives the elements' sum.
long add_ages(int* ages, int count) {
  int age = 0;
#pragma omp taskloop grainsize(2) firstprivate(age) nogroup
  for (int i = count - 1; i >= 0; --i) {
    ages[i] += ++age;
  }
  age = 100;
#pragma omp taskwait
  long sum = 0;
#pragma omp taskloop num_tasks(count) reduction(+ : sum)
  for (int i = 0; i < count; ++i) {
    sum += ages[i];
  }
  return sum;
}

TEST_P(Tasks, OfALongTaskloopEachGetTheirOwnIterationsAndData) {
  constexpr int count = 20'003;
  std::vector<int> ages(count, -1);
  long sum = 0;
  in_team([&] { sum = add_ages(ages.data(), count); });
  // One task has three iterations, and the others have two.
  EXPECT_EQ(std::ranges::count(ages, 0), count / 2);
  EXPECT_EQ(std::ranges::count(ages, 1), count / 2);
  EXPECT_EQ(sum, (count / 2) + 2);
}

TEST_P(Tasks, TakeLargeAndOverAlignedData) {
  struct alignas(128) Aligned {
    std::array<int, 32768> values;
  };
  in_team([] {
    for (int i = 0; i < 40; ++i) {
      Aligned data{};
      data.values.back() = i;
#pragma omp task firstprivate(data)
      {
        const volatile auto address = reinterpret_cast<std::uintptr_t>(&data);
        EXPECT_EQ(address % 128, 0);
        EXPECT_EQ(data.values.back(), i);
      }
    }
  });
}

TEST_P(Tasks, InheritControlsAndKeepTheirOwnChanges) {
  in_team([] {
    for (int i = 1; i < 50; ++i) {
      omp_set_num_threads(i);
#pragma omp task
      {
        EXPECT_EQ(omp_get_max_threads(), i);
        omp_set_num_threads(99);
      }
    }
#pragma omp taskwait
    EXPECT_EQ(omp_get_max_threads(), 49);
  });
}

TEST(Priorities, OrderTheReadyTasksOfOneThread) {
  std::vector<int> order;
  in_team(1, [&] {
    for (const int priority : {1, 0, 3, 2}) {
#pragma omp task priority(priority) shared(order)
      order.push_back(priority);
    }
  });
  EXPECT_THAT(order, ElementsAre(3, 2, 1, 0));
}

#ifdef __clang__  // GCC 12 does not have these.
TEST_P(Tasks, InoutsetAndAllMemoryOrderThem) {
  std::atomic<int> sum = 0;
  int other = 0;
  in_team([&] {
    for (int round = 1; round <= 20; ++round) {
      for (int i = 0; i < 10; ++i) {
#pragma omp task depend(inoutset : sum) shared(sum)
        ++sum;
      }
#pragma omp task depend(out : other) shared(other)
      other = round;
#pragma omp task depend(inout : omp_all_memory) shared(sum, other)
      EXPECT_EQ(sum + other, 11 * round);
    }
  });
}
#endif

}  // namespace
