// What only a real GPU can show.
#include <cuda_runtime_api.h>

#include "devices/tasks.hpp"

namespace test {

void launch_trap(CUstream_st* stream, unsigned threads);

namespace {

const heddle::task trapping{"trapping",
                            heddle::cuda([](heddle::cuda_stream& stream, unsigned threads) {
                              launch_trap(stream.get(), threads);
                            })};

TEST_F(OneDevice, AnImpossibleLaunchReachesWait) {
  heddle::scope tasks;
  tasks.spawn(trapping, 1'000'000U);
  EXPECT_THAT([&] { tasks.wait(); }, throws("task \"trapping\" failed on cuda:0"));
}

TEST_F(OneDevice, PinnedMemoryIsCopiedAsItIs) {
  void* memory = nullptr;
  ASSERT_EQ(cudaHostAlloc(&memory, 4 * sizeof(Cell), cudaHostAllocDefault), cudaSuccess);
  const std::span cells(static_cast<Cell*>(memory), 4);
  std::ranges::fill(cells, 1);
  heddle::scope tasks;
  tasks.spawn(bump.on(device), heddle::inout(heddle::tile(cells.data(), 1, 2, 2)), 1);
  tasks.wait();
  EXPECT_THAT(Cells(cells.begin(), cells.end()), testing::ElementsAre(2, 1, 2, 1));
}

using LostDevice = OneDevice;

TEST_F(LostDevice, ATrapReachesWaitAndTheCpusGoOn) {
  Cell cell = 0;
  heddle::scope tasks;
  tasks.spawn(trapping, 1U);
  EXPECT_THAT([&] { tasks.wait(); }, throws("task \"trapping\" failed on cuda:0"));
  tasks.spawn(fill, heddle::out(cell), 1);
  tasks.wait();
  EXPECT_EQ(cell, 1);
}

}  // namespace
}  // namespace test
