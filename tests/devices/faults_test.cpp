// Every fault reaches `wait` with the task and the device named, and earlier results survive it.
#include "devices/faults.hpp"

#include "devices/tasks.hpp"

namespace test {
namespace {

class Faults : public OneDevice {
 protected:
  [[nodiscard]] std::string device_name() const {
    return (device == heddle::processor::cuda ? "cuda:0 (" : "opencl:0 (") + devices[0].model + ")";
  }

  /// The fault strikes a task between one that succeeds and one that is then cancelled.
  void expect_failure_of_middle_task(Fault fault, const std::string& cause) {
    Cells first(10, 1);
    Cells second(20 + static_cast<std::size_t>(fault), 1);  // A size that the pool lacks.
    heddle::scope tasks;
    tasks.spawn(bump.on(device), heddle::inout(std::span(first)), 1);
    tasks.wait(heddle::noflush);
    next_fault = fault;
    tasks.spawn(fill.on(device), heddle::inout(std::span(second)), 5);
    tasks.spawn(add_sum, heddle::in(std::span(second)), heddle::inout(std::span(first)));
    const auto wait = [&] { tasks.wait(); };
    using testing::HasSubstr;
    EXPECT_THAT(wait,
                testing::ThrowsMessage<heddle::error>(testing::AllOf(
                    HasSubstr("task \"fill\" failed on " + device_name()), HasSubstr(cause))));
    next_fault = Fault::none;
    EXPECT_THAT(first, testing::Each(2));
    EXPECT_THAT(second, testing::Each(1));

    tasks.spawn(fill.on(device), heddle::inout(std::span(second)), 5);
    tasks.wait();
    EXPECT_THAT(second, testing::Each(5));
  }
};

TEST_F(Faults, AnAllocation) {
  expect_failure_of_middle_task(Fault::allocation, "allocating 84 bytes");
}
TEST_F(Faults, AnUpload) {
  expect_failure_of_middle_task(Fault::upload, "copying 88 bytes from the host");
}
TEST_F(Faults, ALaunch) { expect_failure_of_middle_task(Fault::launch, "launch"); }

TEST_F(Faults, ADownloadForATaskLosesNothing) {
  Cell cell = 1;
  heddle::scope tasks;
  tasks.spawn(bump.on(device), heddle::inout(cell), 1);
  next_fault = Fault::download;
  tasks.spawn({.label = "reader"}, [](Cell& value) { value = 9; }, heddle::inout(cell));
  EXPECT_THAT(
      [&] { tasks.wait(); },
      throws("task \"reader\" cannot get its data: copying 4 bytes written by task \"bump\" from " +
             device_name()));
  EXPECT_EQ(cell, 2);
}

TEST_F(Faults, ADownloadForAWait) {
  Cell cell = 1;
  heddle::scope tasks;
  tasks.spawn(bump.on(device), heddle::inout(cell), 1);
  next_fault = Fault::download;
  EXPECT_THAT([&] { tasks.wait_on(cell); },
              throws("written by task \"bump\" from " + device_name()));
  tasks.wait_on(cell);
  EXPECT_EQ(cell, 2);
}

TEST_F(Faults, OnePartOfALargeDownloadFailsItAndLosesNothing) {
  Cells cells(one_cache / sizeof(Cell));
  heddle::scope tasks;
  tasks.spawn(fill.on(device), heddle::out(std::span(cells)), 7);
  tasks.wait(heddle::noflush);
  next_fault = Fault::download;
  EXPECT_THAT([&] { tasks.wait_on(std::span(cells)); },
              throws("copying " + std::to_string(one_cache) + " bytes written by task \"fill\""));
  tasks.wait_on(std::span(cells));
  EXPECT_EQ(std::ranges::count(cells, 7), std::ssize(cells));
}

TEST_F(Faults, ADownloadThatMakesRoom) {
  Cells first(one_cache / sizeof(Cell));
  Cell second = 0;
  heddle::scope tasks;
  tasks.spawn(fill.on(device), heddle::out(std::span(first)), 1);
  tasks.wait(heddle::noflush);
  next_fault = Fault::download;
  tasks.spawn(bump.on(device), heddle::inout(second), 1);
  EXPECT_THAT([&] { tasks.wait(heddle::noflush); },
              throws("task \"bump\" failed on " + device_name()));
  EXPECT_EQ(first.back(), 1);
}

TEST_F(Faults, AReductionThatFailsFoldsNothingIn) {
  Cell sum = 1;
  heddle::scope tasks;
  next_fault = Fault::upload;
  tasks.spawn(bump.on(device), heddle::reduce(sum, 0, std::plus{}), 1);
  EXPECT_THAT([&] { tasks.wait(); }, throws("task \"bump\" failed on"));
  EXPECT_EQ(sum, 1);
}

TEST_F(Faults, AnImplementationsOwnExceptionIsUnchanged) {
  struct Own : heddle::error {
    using error::error;
  };
  static const auto throwing = everywhere("throwing", [](auto&& /*apply*/) { throw Own("mine"); });
  heddle::scope tasks;
  tasks.spawn(throwing.on(device));
  EXPECT_THAT([&] { tasks.wait(); }, testing::ThrowsMessage<Own>(testing::StrEq("heddle: mine")));
}

TEST_F(Faults, AKernelThatDoesNotBuild) {
  static const heddle::task broken{"broken", heddle::opencl([](heddle::opencl_queue& queue) {
                                     queue.launch({"kernel void wrong() { oops; }", "wrong"}, {1});
                                   })};
  heddle::scope tasks;
  if (device != heddle::processor::opencl) {
    EXPECT_THAT([&] { tasks.spawn(broken); }, throws("no opencl device is in use"));
    return;
  }
  for (const std::string& part :
       {"task \"broken\" failed on " + device_name(), std::string("oops")}) {
    tasks.spawn(broken);
    EXPECT_THAT([&] { tasks.wait(); }, throws(part));
  }
  static const heddle::task short_call{"short call",
                                       heddle::opencl([](heddle::opencl_queue& queue) {
                                         queue.launch({operations_in_opencl, "perform"}, {1}, 1);
                                       })};
  tasks.spawn(short_call);
  EXPECT_THAT([&] { tasks.wait(); }, throws("takes 10 arguments, and is given 1"));
}

// This one needs a process of its own.
using LostDevice = Faults;

TEST_F(LostDevice, IsNamedAndTheCpusGoOn) {
  Cell stranded = 1;
  Cells others(20, 1);
  heddle::scope first;
  first.spawn(bump.on(device), heddle::inout(stranded), 1);
  first.wait(heddle::noflush);
  devices_are_lost = true;

  heddle::scope tasks;
  for (Cell& cell : others) {
    tasks.spawn(fill.on(device), heddle::out(cell), 2);
  }
  EXPECT_THAT([&] { tasks.wait(); }, throws("task \"fill\" failed on " + device_name()));
  EXPECT_THAT([&] { first.wait(); }, throws("written by task \"bump\" from " + device_name()));
  tasks.spawn(fill.on(device), heddle::out(stranded), 3);
  EXPECT_THAT([&] { tasks.wait(); }, throws(device_name() + " is lost"));
  tasks.spawn(bump, heddle::inout(std::span(others)), 1);
  tasks.wait();
  EXPECT_THAT(others, testing::Each(2));
}

}  // namespace
}  // namespace test
