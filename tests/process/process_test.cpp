// Start-up, settings, fork, dlclose and exit. Each test runs in a fresh process of its own.
#include <dlfcn.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <memory>

#include "support/helpers.hpp"

namespace test {
namespace {

using testing::ExitedWithCode;

/// Passes only if a second worker is alive.
void use_two_workers() {
  Meeting pair(2);
  heddle::scope tasks;
  tasks.spawn([&] { pair.attend(); });
  tasks.spawn([&] { pair.attend(); });
}

void expect_in_child(auto action) {
  const pid_t child = fork();
  if (child == 0) {
    action();
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

int cpus_of_this_thread() {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  return CPU_COUNT(&mask);
}

TEST(Settings, TheDefaultWorkerCountHonoursTheAffinityMask) {
  unsetenv("HEDDLE_THREADS");
  cpu_set_t mask;
  CPU_ZERO(&mask);
  CPU_SET(static_cast<std::size_t>(sched_getcpu()), &mask);
  ASSERT_EQ(sched_setaffinity(0, sizeof mask, &mask), 0);
  EXPECT_EQ(heddle::worker_count(), 1);
}

TEST(Settings, ABadValueIsNamedAndCreatesNoTask) {
  std::atomic<int> alive = 0;
  heddle::scope tasks;
  for (const std::string value : {"0", "-2", "many", "2.5", "4x", "4097", "99999999999999999999"}) {
    setenv("HEDDLE_THREADS", value.c_str(), 1);
    const auto named = throws("HEDDLE_THREADS is \"" + value + "\", but must be a whole number");
    EXPECT_THAT([&] { tasks.spawn([kept = Tracked(alive)] { FAIL(); }); }, named);
    EXPECT_THAT([] { heddle::parallel_for(0, 9, [](int) { FAIL(); }); }, named);
  }
  EXPECT_EQ(alive, 0);
  setenv("HEDDLE_THREADS", " 3\r", 1);
  setenv("HEDDLE_BIND", "yes", 1);
  EXPECT_THAT(heddle::worker_count, throws("HEDDLE_BIND is \"yes\", but must be none or cores"));
  setenv("HEDDLE_BIND", "", 1);
  EXPECT_EQ(heddle::worker_count(), 3);
}

TEST(Settings, CodeOverridesTheEnvironmentUntilTheWorkersStart) {
  EXPECT_THAT([] { heddle::configure("HEDDLE_THREAD", "5"); },
              throws("no setting \"HEDDLE_THREAD\""));
  EXPECT_THAT([] { heddle::configure("HEDDLE_THREADS", "five"); }, throws("is \"five\""));
  heddle::configure("HEDDLE_THREADS", "5");
  EXPECT_EQ(heddle::worker_count(), 5);
  EXPECT_THAT([] { heddle::configure("HEDDLE_THREADS", "2"); }, throws("before the first task"));
}

TEST(Settings, BindingPinsThePoolsThreadsButNotTheCaller) {
  const int before = cpus_of_this_thread();
  heddle::configure("HEDDLE_BIND", "cores");
  std::atomic<int> worker_cpus = 0;
  heddle::scope tasks;
  tasks.spawn([&] { worker_cpus = cpus_of_this_thread(); });
  ASSERT_TRUE(eventually([&] { return worker_cpus != 0; }));
  EXPECT_EQ(worker_cpus, 1);
  EXPECT_EQ(cpus_of_this_thread(), before);
}

TEST(StartUp, LoadsNoHwlocAndWritesNothing) {
  heddle::configure("HEDDLE_THREADS", "2");
  testing::internal::CaptureStdout();
  use_two_workers();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  EXPECT_EQ(dlopen("libhwloc.so.15", RTLD_NOW | RTLD_NOLOAD), nullptr);
}

TEST(StartUp, ThreadsThatCannotBeCreatedAreAnErrorThatCanBeRecoveredFrom) {
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  const rlimit tight{
      .rlim_cur = (pages * static_cast<rlim_t>(getpagesize())) + (rlim_t{200} << 20U),
      .rlim_max = limit.rlim_max};
  setrlimit(RLIMIT_AS, &tight);
  heddle::configure("HEDDLE_THREADS", "500");
  EXPECT_THAT(use_two_workers, throws("cannot create a thread for worker"));
  setrlimit(RLIMIT_AS, &limit);
  heddle::configure("HEDDLE_THREADS", "2");
  use_two_workers();
}

TEST(Fork, TheChildGetsWorkersOfItsOwn) {
  int x = 0;
  heddle::scope tasks;
  for (int round = 1; round <= 10; ++round) {
    use_two_workers();
    tasks.spawn([](int& value) { ++value; }, heddle::inout(x));
    tasks.wait();
    expect_in_child([&] {
      use_two_workers();
      tasks.spawn([](int& value) { ++value; }, heddle::inout(x));
      tasks.wait();
      EXPECT_EQ(x, round + 1);
      expect_in_child(use_two_workers);
    });
  }
}

TEST(Fork, WorksInsideATaskAndLeavesTheParentsTasksToTheParent) {
  const pid_t parent = getpid();
  heddle::scope tasks;
  for (int i = 0; i < 10; ++i) {
    tasks.spawn([&] {
      ASSERT_EQ(getpid(), parent);
      expect_in_child(use_two_workers);
    });
  }
}

TEST(Fork, AScopeWithUnfinishedTasksIsAnErrorInTheChild) {
  Flag forked;
  heddle::scope tasks;
  auto* destroyed = new heddle::scope;
  destroyed->spawn([] {});
  tasks.spawn([&] { forked.await(); });
  expect_in_child([&] {
    use_two_workers();
    EXPECT_THAT([&] { tasks.wait(); }, throws("call wait before fork"));
    EXPECT_THAT([&] { delete destroyed; }, throws("call wait before fork"));
  });
  delete destroyed;
  forked.raise();
}

TEST(Exit, FromATaskEndsTheProcessWithItsStatus) {
  const auto exit_on = [](bool owner) {
    use_two_workers();  // So that the static scope is younger than the pool.
    static heddle::scope tasks;
    const std::thread::id creator = std::this_thread::get_id();
    static std::atomic_flag is_exiting;  // Only one thread of a process may call `exit`.
    const auto body = [=] {
      if ((std::this_thread::get_id() == creator) == owner && !is_exiting.test_and_set()) {
        std::exit(7);
      }
      std::this_thread::sleep_for(patience);
    };
    for (int i = 0; i < heddle::worker_count(); ++i) {
      tasks.spawn(body);
    }
    tasks.wait();
  };
  EXPECT_EXIT(exit_on(true), ExitedWithCode(7), "^$");
  EXPECT_EXIT(exit_on(false), ExitedWithCode(7), "^$");
}

TEST(Misuse, DestroyingAScopeOnAnotherThreadEndsTheProcessWithAMessage) {
  const auto misuse = [] {
    auto tasks = std::make_unique<heddle::scope>();
    std::thread([&] { tasks.reset(); }).join();
  };
  EXPECT_DEATH(misuse(),
               "the destructor was called on a scope that another task or thread created");
}

}  // namespace
}  // namespace test
