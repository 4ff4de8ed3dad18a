// Which implementation runs, and what is refused.
#include <sys/wait.h>
#include <unistd.h>

#include "devices/tasks.hpp"

namespace test {
namespace {

using heddle::processor;

using Named = OnDevices;

std::atomic<int> slow_calls{0};
std::atomic<int> quick_calls{0};

void count_slowly() {
  ++slow_calls;
  std::this_thread::sleep_for(50ms);
}

const heddle::task two_ways{"two ways", heddle::cpu(count_slowly),
                            heddle::cpu([] { ++quick_calls; })};
const heddle::task on_cpus_only{"on cpus only", heddle::cpu([](int& number) { ++number; })};
const heddle::task on_devices_only{
    "on devices only", heddle::cuda([](heddle::cuda_stream& /*stream*/, const auto&... /*any*/) {}),
    heddle::opencl([](heddle::opencl_queue& /*queue*/, const auto&... /*any*/) {})};

TEST_F(Named, EachImplementationIsTriedAndTheFastestIsKept) {
  heddle::scope tasks;
  for (int step = 0; step < 30; ++step) {
    tasks.spawn(two_ways);
    tasks.wait();
  }
  EXPECT_EQ(slow_calls, 3);
  EXPECT_EQ(quick_calls, 27);
}

TEST_F(Named, AChainIsTriedOnTheCpusTooThoughADeviceIsAlwaysFree) {
  static const auto slow_on_devices =
      everywhere("slow on devices", [](auto&& apply, const auto& /*link*/) {
        if constexpr (!std::is_same_v<decltype(apply), OnCpu&&>) {
          std::this_thread::sleep_for(50ms);
        }
      });
  Cell link = 0;
  heddle::scope tasks;
  for (int step = 0; step < 30; ++step) {
    tasks.spawn(slow_on_devices, heddle::inout(link));
  }
  tasks.wait();
  EXPECT_LT(done().tasks, 10);
}

TEST_F(Named, OverlapsThatADeviceCannotAddressStayOnTheCpus) {
  static const auto mixed = everywhere("mixed", [](auto&&... /*any*/) {});
  struct Record {
    Cell first;
    std::array<Cell, 2> rest;
  } record{};
  heddle::scope tasks;
  tasks.spawn(mixed, heddle::inout(record), heddle::in(record.rest));
  tasks.wait();
  EXPECT_EQ(done().tasks, device == processor::cuda ? 1 : 0);
}

TEST_F(Named, ANameIsUsedOnce) {
  const auto declare = [](std::string_view name) {
    const heddle::task twin{name, heddle::cpu([] {})};
  };
  EXPECT_THAT([&] { declare("two ways"); }, throws("two tasks are named \"two ways\""));
  EXPECT_THAT([&] { declare("two\nlines"); }, throws("one line"));
  declare("unloaded");
  declare("unloaded");
}

TEST_F(Named, ATaskWithNoUsableImplementationFailsAtOnce) {
  int number = 0;
  heddle::scope tasks;
  EXPECT_THAT([&] { tasks.spawn(on_cpus_only.on(device), heddle::inout(number)); },
              throws("task \"on cpus only\" has no usable implementation: it is required on"));
  EXPECT_THAT([&] { tasks.spawn(on_devices_only, &number); }, throws("keeps it on the CPUs"));
  EXPECT_THAT([&] { tasks.spawn(on_devices_only, heddle::in(heddle::object(number))); },
              throws("keeps it on the CPUs"));
  tasks.spawn(on_cpus_only, heddle::inout(number));
  tasks.spawn(on_devices_only, heddle::ordering_only(heddle::in(heddle::object(number))));
  tasks.wait();
  EXPECT_EQ(number, 1);
}

TEST_F(Named, APointerKeepsATaskOnTheCpus) {
  Cell cell = 0;
  heddle::scope tasks;
  tasks.spawn(fill, &cell, 5);
  tasks.wait();
  EXPECT_EQ(cell, 5);
  EXPECT_EQ(done().tasks, 0);
}

TEST_F(Named, PlainArgumentsAreDestroyedOnce) {
  std::atomic<int> alive{0};
  heddle::scope tasks;
  for (int step = 0; step < 10; ++step) {
    tasks.spawn(on_devices_only, Tracked(alive), std::make_unique<int>());
  }
  tasks.wait();
  EXPECT_EQ(alive, 0);
  EXPECT_EQ(done().tasks, 10);
}

TEST_F(Named, ADeviceImplementationCannotSpawnAnother) {
  static const auto nesting = everywhere("nesting", [](auto&& /*apply*/) {
    heddle::scope inner;
    inner.spawn(on_devices_only);
  });
  heddle::scope tasks;
  tasks.spawn(nesting.on(device));
  EXPECT_THAT([&] { tasks.wait(); }, throws("a device implementation cannot spawn"));
}

TEST_F(Named, SeveralThreadsShareTheDevices) {
  const Cells shared(100, 1);
  const auto sum_often = [&] {
    for (int step = 0; step < 30; ++step) {
      Cell sum = 0;
      heddle::scope tasks;
      tasks.spawn(add_sum.on(device), heddle::in(std::span(shared)), heddle::inout(sum));
      tasks.spawn(add_sum, heddle::in(std::span(shared).first(50)), heddle::inout(sum));
      tasks.wait();
      EXPECT_EQ(sum, 150);
    }
  };
  const std::jthread first(sum_often);
  const std::jthread second(sum_often);
  sum_often();
}

TEST_F(Named, AForkedChildRunsOnItsCpus) {
  if (is_sanitized) {
    GTEST_SKIP() << "sanitizers refuse threads after a fork";
  }
  const pid_t child = fork();
  if (child == 0) {
    Cell cell = 0;
    heddle::scope tasks;
    tasks.spawn(fill, heddle::out(cell), 3);
    tasks.wait();
    _exit(cell == 3 && heddle::devices_in_use().empty() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(Named, ThePolicyIsFixedOnceDevicesRun) {
  EXPECT_THAT([] { heddle::set_policy(nullptr); }, throws("before the first named task"));
}

}  // namespace
}  // namespace test
