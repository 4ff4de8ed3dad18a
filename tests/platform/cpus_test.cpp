#include "platform/cpus.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "platform/launch.hpp"

namespace heddle::platform {
namespace {

namespace fs = std::filesystem;

/// A made-up /proc and /sys.
class Quota : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(root); }

  void write(const fs::path& file, const std::string& text) const {
    fs::create_directories((root / file).parent_path());
    std::ofstream(root / file) << text;
  }

  fs::path root = fs::temp_directory_path() / ("heddle-cgroup-" + std::to_string(getpid()));
};

TEST_F(Quota, IsTheTightestOfAGroupAndItsAncestorsInV2) {
  write("proc/self/mountinfo", "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n");
  write("proc/self/cgroup", "0::/slice/job:7/step\n");
  write("sys/fs/cgroup/slice/cpu.max", "800000 100000\n");
  write("sys/fs/cgroup/slice/job:7/cpu.max", "250000 100000\n");
  write("sys/fs/cgroup/slice/job:7/step/cpu.max", "max 100000\n");
  EXPECT_EQ(cpu_quota(root), 2.5);
}

TEST_F(Quota, IsFoundInAV1ContainerWhoseGroupIsTheMount) {
  write("proc/self/mountinfo",
        "31 24 0:27 /box/1 /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
        "32 24 0:28 /box/1 /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n");
  write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/box/1\n0::/\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cpu_quota(root), 0.5);
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cpu_quota(root), std::nullopt);
}

TEST(Slurm, ListsTheTasksOfEachNodeInRuns) {
  EXPECT_EQ(tasks_on_node("4(x3),2,1(x2)", 2), 4);
  EXPECT_EQ(tasks_on_node("4(x3),2,1(x2)", 3), 2);
  EXPECT_EQ(tasks_on_node("4(x3),2,1(x2)", 5), 1);
  EXPECT_EQ(tasks_on_node("4(x3),2,1(x2)", 6), std::nullopt);
  EXPECT_EQ(tasks_on_node("", 0), std::nullopt);
}

TEST_F(Quota, IsAbsentWithoutCgroups) { EXPECT_EQ(cpu_quota(root), std::nullopt); }

}  // namespace
}  // namespace heddle::platform
