// One faulty program for each of the soak's detectors. detectors_test.py runs them.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "support/helpers.hpp"

namespace test {
namespace {

constexpr std::size_t megabyte = 1 << 20;

char* map_memory(std::size_t bytes, int sharing) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
  return static_cast<char*>(std::memset(start, 1, bytes));
}

void sleep_for_ever() {
  while (true) {
    pause();
  }
}

class Specimen : public testing::Test {
 protected:
  void TearDown() override { std::this_thread::sleep_for(2ms); }

  static inline std::vector<std::string> hoard;
};

TEST_F(Specimen, IsHealthy) {
  const auto identity = [](int i) { return i; };
  EXPECT_EQ(heddle::parallel_reduce(0, 100, 0, identity, std::plus{}), 4950);
}

TEST_F(Specimen, FailsAtSeed210) { EXPECT_NE(seed(), 210); }

TEST_F(Specimen, Crashes) { std::abort(); }

TEST_F(Specimen, Hangs) {
  heddle::scope tasks;
  tasks.spawn({.label = "the sleeper"}, sleep_for_ever);
}

TEST_F(Specimen, LeavesAProcess) {
  if (fork() == 0) {
    sleep_for_ever();
  }
}

TEST_F(Specimen, Leaks) { EXPECT_NE(std::make_unique<int>().release(), nullptr); }

TEST_F(Specimen, TakesTooMuchMemory) {
  map_memory(100 * megabyte, MAP_PRIVATE);
  sleep_for_ever();
}

TEST_F(Specimen, FillsACache) {
  if (hoard.size() < 40) {
    hoard.emplace_back(megabyte / 10, ' ');
  }
}

TEST_F(Specimen, GrowsInHeap) { hoard.emplace_back(megabyte / 10, ' '); }

TEST_F(Specimen, GrowsInResidentMemory) { map_memory(megabyte / 2, MAP_PRIVATE); }

TEST_F(Specimen, GrowsInThreads) { std::thread(sleep_for_ever).detach(); }

TEST_F(Specimen, GrowsInFiles) { EXPECT_GE(open("/dev/null", O_RDONLY), 0); }

// The kernel would merge private ones.
TEST_F(Specimen, GrowsInMappings) { map_memory(1, MAP_SHARED); }

}  // namespace
}  // namespace test
