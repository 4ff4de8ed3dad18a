#include <heddle/array.hpp>

#include "support/helpers.hpp"

namespace test {
namespace {

using Line = heddle::distributed_array<long, 1>;

Line counting(long length, const heddle::distribution& rule, long factor = 1) {
  Line line({heddle::node_grid::world(), {length}, {rule}});
  heddle::for_each_owned(line, [&](long at) { line(at) = factor * at; });
  return line;
}

long mismatches(const Line& line, const auto& expected) {
  const auto is_wrong = [&](long at) { return line(at) != expected(at) ? 1L : 0L; };
  return heddle::reduce_owned(line, 0L, is_wrong, std::plus{});
}

TEST(Transfers, MayBeAwaitedInAnyOrderAndAcrossCollectives) {
  const heddle::node_grid world = heddle::node_grid::world();
  const long length = 200'000L * world.size() * std::min(world.size(), 2);
  const Line ones = counting(length, heddle::block());
  const Line twos = counting(length, heddle::block(), 2);
  std::array copies{counting(length, heddle::cyclic(3), 0), counting(length, heddle::cyclic(3), 0)};
  std::array transfers{start_redistribution(ones, copies[0]),
                       start_redistribution(twos, copies[1])};
  if (world.node() == 0) {
    transfers[1].wait();
  }
  world.barrier();
  transfers[static_cast<std::size_t>(world.node()) % 2].wait();
  transfers = {};
  EXPECT_EQ(mismatches(copies[0], [](long at) { return at; }), 0);
  EXPECT_EQ(mismatches(copies[1], [](long at) { return 2 * at; }), 0);
}

TEST(Transfers, OutliveTheirSource) {
  Line copy = counting(100'000, heddle::cyclic(), 0);
  heddle::transfer moving = start_redistribution(counting(100'000, heddle::block()), copy);
  while (!moving.test()) {
  }
  EXPECT_EQ(mismatches(copy, [](long at) { return at; }), 0);
}

TEST(Transfers, ShiftAnArrayOverItself) {
  Line line = counting(100'000, heddle::block());
  redistribute(line, {{0, 99'990}}, line, {{10, 100'000}});
  EXPECT_EQ(mismatches(line, [](long at) { return at < 10 ? at : at - 10; }), 0);
}

TEST(Transfers, GatherOnOneNodeOrOnAll) {
  const heddle::node_grid world = heddle::node_grid::world();
  const Line line = counting(50, heddle::cyclic(4));
  for (const heddle::node_grid& grid : {world, world.select({world.size() - 1})}) {
    Line whole(heddle::layout::replicated(grid, {50}));
    redistribute(line, whole);
    EXPECT_EQ(whole.local().size(), grid.is_member() ? 50 : 0);
    EXPECT_EQ(mismatches(whole, [](long at) { return at; }), 0);
  }
}

TEST(Transfers, TakeTimeAndMemoryByTheLocalSize) {
  const heddle::node_grid world = heddle::node_grid::world();
  const heddle::layout vast(world, {1L << 59}, {heddle::cyclic(3)});
  Line far_end(vast.aligned({100}, {{.dimension = 0, .offset = (1L << 59) - 100}}));
  redistribute(counting(100, heddle::block()), far_end);
  EXPECT_EQ(mismatches(far_end, [](long at) { return at; }), 0);
  EXPECT_EQ(world.reduce(vast.owned(0).size(), std::plus{}), 1L << 59);
}

TEST(Overlap, RunsEachIndexOnceAndAfterItsHalo) {
  const heddle::node_grid grid = heddle::node_grid::world({0, 0});
  const long rows = 400L * grid.shape()[0];
  const long columns = 300L * grid.shape()[1];
  const heddle::layout cells(grid, {rows, columns}, {heddle::block(), heddle::block()});
  heddle::distributed_array<int, 2> ones(
      cells, {heddle::halo(2, 1).periodic(), heddle::halo(1, 3).periodic()});
  heddle::distributed_array<int, 2> sums(cells);
  heddle::for_each_owned(ones, [u = ones.view()](long i, long j) { u(i, j) = 1; });
  // The others cannot have their halos before rank 0 starts.
  std::this_thread::sleep_for(grid.node() == 0 ? 100ms : 0ms);
  heddle::for_each_owned(sums, {}, ones.start_halo_exchange(),
                         [u = ones.view(), v = sums.view()](long i, long j) {
                           v(i, j) += u(i - 2, j - 1) + u(i + 1, j + 3);
                         });
  EXPECT_EQ(std::ranges::count(sums.local(), 2), std::ssize(sums.local()));
}

TEST(Overlap, WaitsFirstForAnArrayOfOtherDimensions) {
  const heddle::node_grid grid = heddle::node_grid::world();
  const long rows = 400L * grid.size();
  const heddle::layout line(grid, {rows}, {heddle::block()});
  heddle::distributed_array<int, 1> ones(line, {heddle::halo(1).periodic()});
  heddle::distributed_array<int, 2> copies(
      heddle::layout(grid, {rows, 300}, {heddle::block(), heddle::whole()}));
  heddle::for_each_owned(ones, [&](long i) { ones(i) = 1; });
  std::this_thread::sleep_for(grid.node() == 0 ? 100ms : 0ms);
  heddle::for_each_owned(
      copies, {}, ones.start_halo_exchange(),
      [u = ones.view(), v = copies.view()](long i, long j) { v(i, j) = u(i - 1); });
  EXPECT_EQ(std::ranges::count(copies.local(), 1), std::ssize(copies.local()));
}

TEST(Storage, IsAlignedAndStaggered) {
  struct alignas(256) Wide {
    int value;
  };
  const auto place_in = [](std::uintptr_t unit, const auto& element) {
    return reinterpret_cast<std::uintptr_t>(&element) % unit;
  };
  const auto cells = heddle::layout::replicated(heddle::node_grid::world(), {150, 150});
  const heddle::halos widths{heddle::halo(1), heddle::halo(3)};
  const heddle::distributed_array<double, 2> first(cells, widths);
  const heddle::distributed_array<double, 2> second(cells, widths);
  const heddle::distributed_array<Wide, 2> wide(cells, widths);
  EXPECT_EQ(place_in(64, first.local()[0]), 0U);
  EXPECT_EQ(place_in(64, second.local()[0]), 0U);
  EXPECT_EQ(place_in(256, wide.local()[0]), 0U);
  EXPECT_NE(place_in(4096, first(0, 0)), place_in(4096, second(0, 0)));
}

TEST(Views, UseGlobalIndicesInEitherOrder) {
  const heddle::layout cells(heddle::node_grid::world(), {std::size_t{9}, 7},
                             {heddle::whole(), heddle::block()});
  heddle::distributed_array<int, 2> rows(cells, {heddle::halo(1, 2), heddle::halo(1)});
  heddle::distributed_array<int, 2, heddle::order::column_major> columns(cells);
  heddle::for_each_owned<2>(cells, {}, [&](auto i, auto j) {
    EXPECT_EQ(&rows.view()(i - 1, j + 1), &rows.at(i - 1, j + 1));
    EXPECT_EQ(&columns.view()(i, j),
              &columns.local()[std::size_t(i + 9 * (j - cells.owned(1)[0]))]);
  });
}

}  // namespace
}  // namespace test
