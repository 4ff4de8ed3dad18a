// What reaches a device, what comes back, and when.
#include <functional>
#include <numeric>

#include "devices/tasks.hpp"

namespace test {
namespace {

using heddle::ordering_only;
using std::span;
using testing::Each;
using testing::ElementsAre;

constexpr std::size_t cell_bytes = sizeof(Cell);

void add_on_host(span<Cell> cells, int amount) {
  for (Cell& one : cells) {
    one += static_cast<Cell>(amount);
  }
}

TEST_F(OneDevice, DataGoesUpOnceAndComesDownOnce) {
  Cells x(100, 1);
  Cells y(50, 0);
  heddle::scope tasks;
  for (int step = 0; step < 20; ++step) {
    tasks.spawn(add_sum.on(device), heddle::in(span(x)), heddle::inout(span(y)));
  }
  tasks.wait();
  EXPECT_THAT(y, Each(2000));
  EXPECT_EQ(done().tasks, 20);
  EXPECT_EQ(done().bytes_uploaded, 150 * cell_bytes);
  EXPECT_EQ(done().bytes_downloaded, 50 * cell_bytes);
}

TEST_F(OneDevice, OutIsNotFetchedInEitherDirection) {
  Cells x(100, 1);
  heddle::scope tasks;
  tasks.spawn(fill.on(device), heddle::out(span(x)), 7);
  tasks.spawn([](span<Cell> cells) { std::ranges::fill(cells, 8); }, heddle::out(span(x)));
  tasks.wait();
  EXPECT_THAT(x, Each(8));
  EXPECT_EQ(done().bytes_moved(), 0);
}

TEST_F(OneDevice, EveryViewArrivesAndTouchesOnlyItsOwnCells) {
  Cells cells(24);
  heddle::scope tasks;
  tasks.spawn(fill.on(device), heddle::out(heddle::tile(&cells[0], 1, 2, 4)), 1);
  tasks.spawn(fill.on(device), heddle::out(heddle::row_tile(&cells[1], 3, 2, 4)), 2, true);
  tasks.spawn(fill.on(device), heddle::out(heddle::brick(&cells[12], 1, 2, 2, 2, 6)), 3);
  tasks.spawn(fill.on(device), heddle::out(cells[23]), 4);
  tasks.spawn(fill.on(device), heddle::out(span(cells).first(0)), 5);
  tasks.wait();
  EXPECT_THAT(cells,
              ElementsAre(1, 2, 2, 0, 1, 2, 2, 0, 0, 2, 2, 0, 3, 0, 3, 0, 0, 0, 3, 0, 3, 0, 0, 4));
}

TEST_F(OneDevice, ACopyLargerThanTheStagingBufferArrivesWhole) {
  constexpr long rows = 1'100'000;
  Cells cells(3 * rows);
  std::iota(cells.begin(), cells.end(), 0);
  Cells expected = cells;
  for (const heddle::tile<Cell>& shape : {heddle::tile<Cell>(nullptr, rows - 1, 2, rows),
                                          heddle::tile<Cell>(nullptr, 1000, 3000, 1001)}) {
    heddle::scope tasks;
    tasks.spawn(bump.on(device),
                heddle::inout(heddle::tile(cells.data(), shape.rows, shape.cols, shape.ld)), 3);
    Bump{}(OnCpu{}, heddle::tile(expected.data(), shape.rows, shape.cols, shape.ld), 3);
  }
  EXPECT_TRUE(cells == expected);
}

TEST_F(OneDevice, OnlyTheBytesThatOverlapMove) {
  Cells x(100, 1);
  Cell sum = 0;
  heddle::scope tasks;
  tasks.spawn(bump.on(device), heddle::inout(span(x).first(60)), 1);
  tasks.spawn(add_on_host, heddle::inout(span(x).subspan(55, 10)), 1);
  tasks.spawn(add_sum.on(device), heddle::in(span(x)), heddle::inout(sum));
  tasks.wait(heddle::noflush);
  EXPECT_EQ(done().bytes_downloaded, 5 * cell_bytes);
  EXPECT_EQ(done().bytes_uploaded, (60 + 45 + 1) * cell_bytes);
  tasks.wait();
  EXPECT_EQ(sum, 170);
  EXPECT_EQ(done().bytes_downloaded, (60 + 1) * cell_bytes);
}

TEST_F(OneDevice, ArgumentsThatOverlapSeeEachOthersWrites) {
  static const auto twice = everywhere("twice", [](auto&& apply, auto all, auto part) {
    Bump{}(apply, part, 1);
    AddSum{}(apply, all, part);
  });
  Cells x(4, 1);
  heddle::scope tasks;
  tasks.spawn(twice.on(device), heddle::in(span(x)), heddle::inout(span(x).subspan(1, 2)));
  tasks.wait();
  EXPECT_THAT(x, ElementsAre(1, 8, 8, 1));
}

TEST_F(OneDevice, UpdatesInAnyOrderAddUp) {
  Cells x(10, 1);
  Cell sum = 5;
  heddle::scope tasks;
  for (int step = 0; step < 30; ++step) {
    const auto where = step % 3 == 0 ? heddle::processor::cpu : device;
    tasks.spawn(bump.on(where), heddle::commutative(span(x)), 1);
  }
  for (int step = 0; step < 30; ++step) {
    tasks.spawn(bump.on(device), heddle::concurrent(span(x)), 1);
    tasks.spawn(bump.on(device), heddle::reduce(sum, 0, std::plus{}), 2);
  }
  tasks.spawn(bump.on(device), heddle::reduce(span(x), 1, std::multiplies{}), 2);
  tasks.wait();
  EXPECT_THAT(x, Each(3 * 61));
  EXPECT_EQ(sum, 65);
}

TEST_F(OneDevice, ACommutativeClosureFromBeforeTheFirstNamedTaskGetsItsData) {
  Cells x(10);
  Cell gate = 0;
  heddle::scope tasks;
  tasks.spawn([&](Cell& /*gate*/) { EXPECT_TRUE(eventually([&] { return done().tasks == 1; })); },
              heddle::out(gate));
  tasks.spawn([](span<Cell> cells, Cell /*gate*/) { add_on_host(cells, 1); },
              heddle::commutative(span(x)), heddle::in(gate));
  Cell other = 0;
  tasks.spawn([](Cell& /*other*/) {}, heddle::out(other));
  tasks.wait_on(other);  // Now the first two are nodes.
  tasks.spawn(bump.on(device), heddle::commutative(span(x)), 2);
  tasks.wait();
  EXPECT_THAT(x, Each(3));
}

TEST_F(OneDevice, NoCopySurvivesAWait) {
  Cells x(10, 1);
  Cell sum = 0;
  heddle::scope tasks;
  for (Cell value = 1; value <= 3; ++value) {
    std::ranges::fill(x, value);
    tasks.spawn(add_sum.on(device), heddle::in(span(x)), heddle::inout(sum));
    tasks.wait();
  }
  EXPECT_EQ(sum, 60);
}

TEST_F(OneDevice, MemoryThatIsFreedAndReusedIsNew) {
  for (Cell value = 1; value <= 20; ++value) {
    Cells x(10, value);
    heddle::scope tasks;
    tasks.spawn(bump.on(device), heddle::inout(span(x)), 100);
    tasks.wait(heddle::noflush);
    tasks.wait_on(heddle::in(span(x)));
    EXPECT_THAT(x, Each(value + 100));
  }
}

TEST_F(OneDevice, NoflushLeavesDataForAnyLaterTask) {
  Cells x(10, 1);
  {
    heddle::scope tasks;
    for (int step = 0; step < 3; ++step) {
      tasks.spawn(bump.on(device), heddle::inout(span(x)), 1);
      tasks.wait(heddle::noflush);
      EXPECT_EQ(done().tasks, step + 1);
    }
    EXPECT_THAT(x, Each(1));
    EXPECT_EQ(done().bytes_moved(), 10 * cell_bytes);

    heddle::scope others;
    others.spawn(add_on_host, heddle::inout(span(x).first(5)), 10);
    others.wait();
    EXPECT_EQ(x[0], 14);
  }
  EXPECT_THAT(x, ElementsAre(14, 14, 14, 14, 14, 4, 4, 4, 4, 4));
}

TEST_F(OneDevice, WaitOnKeepsCopiesOnlyForReading) {
  Cells x(10, 1);
  heddle::scope tasks;
  tasks.spawn(bump.on(device), heddle::inout(span(x)), 1);
  tasks.wait_on(ordering_only(heddle::in(span(x))));
  EXPECT_EQ(done().tasks, 1);
  EXPECT_EQ(done().bytes_downloaded, 0);
  tasks.wait_on(heddle::in(span(x)));
  EXPECT_THAT(x, Each(2));
  tasks.spawn(bump.on(device), heddle::inout(span(x)), 1);
  tasks.wait_on(span(x));
  EXPECT_EQ(done().bytes_uploaded, 10 * cell_bytes);
  add_on_host(x, 10);
  tasks.spawn(bump.on(device), heddle::inout(span(x)), 1);
  tasks.wait();
  EXPECT_THAT(x, Each(14));
}

TEST_F(OneDevice, ANestedWaitBringsDataHomeForItsParent) {
  Cells x(10, 1);
  heddle::scope tasks;
  tasks.spawn(bump.on(device), heddle::inout(span(x)), 1);
  tasks.spawn(
      [this](span<Cell> cells) {
        add_on_host(cells, 10);
        heddle::scope inner;
        inner.spawn(bump.on(device), heddle::inout(cells), 100);
        inner.wait();
        add_on_host(cells, 1000);
      },
      heddle::inout(span(x)));
  tasks.spawn(bump.on(device), heddle::inout(span(x)), 10000);
  tasks.wait();
  EXPECT_THAT(x, Each(11112));
}

TEST_F(OneDevice, AnOrderingOnlyParentLeavesDataWhereItIs) {
  Cells x(10, 1);
  const auto parent = [this](span<Cell> cells) {
    heddle::scope inner;
    inner.spawn(bump.on(device), heddle::inout(cells.first(5)), 1);
    inner.spawn(bump.on(device), heddle::inout(cells.last(5)), 2);
  };
  heddle::scope tasks;
  for (int step = 0; step < 3; ++step) {
    tasks.spawn(parent, ordering_only(heddle::inout(span(x))));
    tasks.spawn(bump.on(device), heddle::inout(span(x)), 10);
  }
  tasks.wait(heddle::noflush);
  EXPECT_EQ(done().bytes_moved(), 10 * cell_bytes);
  tasks.spawn(
      [](span<Cell> cells) {
        heddle::scope inner;
        inner.spawn(add_on_host, heddle::inout(cells.last(1)), 100);
      },
      ordering_only(heddle::inout(span(x))));
  tasks.wait();
  EXPECT_THAT(x, ElementsAre(34, 34, 34, 34, 34, 37, 37, 37, 37, 137));
}

TEST_F(OneDevice, CopyOnlyDataMovesButOrdersNothing) {
  Cells x(10, 1);
  Cell token = 0;
  Cell sum = 0;
  Flag reader_is_done;
  heddle::scope tasks;
  tasks.spawn(bump.on(device), heddle::copy_only(heddle::inout(span(x))), 1,
              ordering_only(heddle::out(token)));
  tasks.spawn([](span<const Cell> cells, Cell& total,
                 const Cell& /*token*/) { total = std::reduce(cells.begin(), cells.end()); },
              heddle::copy_only(heddle::in(span(x))), heddle::out(sum), heddle::in(token));
  tasks.wait_on(sum);
  EXPECT_EQ(sum, 20);

  tasks.spawn([&](span<Cell> /*cells*/) { reader_is_done.await(); },
              ordering_only(heddle::inout(span(x))));
  tasks.spawn(add_sum.on(device), heddle::copy_only(heddle::in(span(x))), heddle::inout(sum));
  tasks.wait_on(sum);
  reader_is_done.raise();
  EXPECT_EQ(sum, 40);
}

TEST_F(OneDevice, CopiesOverlapWithATaskInBothDirections) {
  // It holds the device until that much has gone up and come down.
  static const auto stall = everywhere(
      "stall", [](auto&& /*apply*/, const auto& /*result*/, const std::function<bool()>& is_over) {
        EXPECT_TRUE(eventually(is_over));
      });
  Cells result(10);
  Cells input(20, 1);
  Flag is_stalled;
  const auto has_result = [&] { return done().bytes_downloaded >= 10 * cell_bytes; };
  const auto has_copies = [&] {
    is_stalled.raise();
    return has_result() && done().bytes_uploaded == 20 * cell_bytes;
  };
  heddle::scope tasks;
  tasks.spawn(fill.on(device), heddle::out(span(result)), 1);
  tasks.spawn(stall.on(device), heddle::in(span(result)), std::function(has_copies));
  is_stalled.await();
  tasks.spawn(bump.on(device), heddle::inout(span(input)), 1);
  tasks.wait();
  EXPECT_THAT(input, Each(2));
}

// Memory pressure.

TEST_F(OneDevice, DataLargerThanTheCacheWorks) {
  std::vector<Cells> blocks(5, Cells(one_cache / cell_bytes / 3, 1));
  heddle::scope tasks;
  for (int round = 0; round < 2; ++round) {
    for (Cells& block : blocks) {
      tasks.spawn(bump.on(device), heddle::inout(span(block)), 1);
    }
  }
  tasks.wait();
  for (const Cells& block : blocks) {
    EXPECT_EQ(std::ranges::count(block, 3), block.size());
  }
  EXPECT_GT(done().evictions, 0);
}

TEST_F(OneDevice, ATaskThatCannotFitRunsElsewhereOrNamesBothSizes) {
  Cells large((one_cache / cell_bytes) + 1);
  heddle::scope tasks;
  tasks.spawn(fill, heddle::out(span(large)), 1);
  tasks.wait();
  EXPECT_EQ(large.back(), 1);
  EXPECT_EQ(done().tasks, 0);
  tasks.spawn(fill.on(device), heddle::out(span(large)), 2);
  EXPECT_THAT([&] { tasks.wait(); },
              throws("has a cache of 16777216 bytes, and the task needs 16777220"));
  EXPECT_EQ(large.back(), 1);
}

TEST_F(OneDevice, AChainGoesOnWhileNoWorkerIsFree) {
  Cells x(10);
  heddle::scope tasks;
  for (int step = 0; step < 50; ++step) {
    tasks.spawn(bump.on(device), heddle::inout(span(x)), 1);
  }
  EXPECT_TRUE(eventually([&] { return done().tasks == 50; }));
}

TEST_F(OneDevice, MoreTasksThanAScopeHoldsAllRun) {
  Cells x(64);
  heddle::scope tasks;
  for (std::size_t step = 0; step < 150 * x.size(); ++step) {
    tasks.spawn(fill.on(device), heddle::out(x[step % x.size()]),
                static_cast<Cell>(step / x.size()));
  }
  tasks.wait();
  EXPECT_THAT(x, Each(149));
}

}  // namespace
}  // namespace test
