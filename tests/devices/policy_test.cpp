// A program's own policy. Each of these needs a process of its own, with two devices.
#include <functional>

#include "devices/tasks.hpp"

namespace test {
namespace {

class Scripted final : public heddle::placement_policy {
 public:
  explicit Scripted(std::function<void(const heddle::ready_batch&)> script)
      : script_(std::move(script)) {}
  void place(const heddle::ready_batch& batch) override { script_(batch); }

 private:
  std::function<void(const heddle::ready_batch&)> script_;
};

/// A priority of 1 or 2 names a device. Others ask for the impossible, or throw.
void place_by_priority(const heddle::ready_batch& batch) {
  for (heddle::ready_task& task : batch.tasks) {
    if (task.priority == 9) {
      throw std::runtime_error("no place for " + std::string(task.name));
    }
    task.executor = batch.executors.size() - 3 + static_cast<std::size_t>(task.priority);
  }
}

TEST(OwnPolicy, PlacesTasksAndCannotLoseThem) {
  heddle::set_policy(std::make_unique<Scripted>(place_by_priority));
  const std::vector<heddle::device_info> devices = heddle::devices_in_use();
  ASSERT_EQ(devices.size(), 2);
  Cells x(100, 1);
  heddle::scope tasks;
  for (int step = 0; step < 10; ++step) {
    tasks.spawn({.priority = 1 + (step % 2)}, bump, heddle::inout(std::span(x)), 1);
  }
  tasks.wait();
  EXPECT_THAT(x, testing::Each(11));
  const heddle::device_totals done = heddle::device_statistics();
  const bool are_peers = devices[0].kind == devices[1].kind;
  EXPECT_EQ(done.tasks, 10);
  EXPECT_EQ(done.bytes_between_devices, are_peers ? 9 * 400 : 0);
  EXPECT_EQ(done.bytes_uploaded, are_peers ? 400 : 10 * 400);

  tasks.spawn({.priority = 5}, bump, heddle::inout(std::span(x)), 1);
  tasks.spawn({.priority = 1}, bump.on(heddle::processor::cpu), heddle::inout(std::span(x)), 1);
  tasks.spawn({.priority = 9}, bump, heddle::inout(std::span(x)), 1);
  EXPECT_THAT([&] { tasks.wait(); }, throws<std::runtime_error>("no place for bump"));
  EXPECT_THAT(x, testing::Each(13));
}

}  // namespace
}  // namespace test
