#include <heddle/array.hpp>
#include <numeric>

#include "support/helpers.hpp"

namespace test {
namespace {

using heddle::node_grid;

TEST(Grid, NumbersItsNodesWithTheLastDimensionFastest) {
  const node_grid grid = node_grid::world({node_grid::any, node_grid::any});
  EXPECT_EQ(grid.shape()[0] * grid.shape()[1], grid.size());
  EXPECT_EQ((grid.coordinate(0) * grid.shape()[1]) + grid.coordinate(1), grid.node());
  const int row_sum = grid.along(1).reduce(grid.coordinate(1), std::plus{});
  EXPECT_EQ(row_sum, grid.shape()[1] * (grid.shape()[1] - 1) / 2);
  EXPECT_EQ(grid.along(0).broadcast(grid.node()), grid.coordinate(1));
}

TEST(Grid, ASubsetLeavesTheOtherRanksAlone) {
  const node_grid grid = node_grid::world({node_grid::any, node_grid::any});
  const int rows = grid.shape()[0];
  const node_grid corner = grid.subset({{rows / 2, rows}, {0, 1}});
  EXPECT_EQ(corner.is_member(), grid.coordinate(0) >= rows / 2 && grid.coordinate(1) == 0);
  EXPECT_EQ(corner.reduce(1, std::plus{}), corner.is_member() ? rows - (rows / 2) : 1);
  corner.barrier();
  int rank = -1;
  if (corner.is_member()) {
    MPI_Comm_rank(corner.communicator(), &rank);
  }
  EXPECT_EQ(rank, corner.node());
}

TEST(Grid, ReducesInNodeOrder) {
  struct Digits {
    long value;
    long scale;
  };
  const node_grid world = node_grid::world();
  std::vector<int> backwards(static_cast<std::size_t>(world.size()));
  std::iota(backwards.rbegin(), backwards.rend(), 0);
  std::vector all(100'000, Digits{world.node() + 1, 10});
  for (const std::size_t count : {std::size_t{1}, all.size() - 1}) {
    const std::span part = std::span(all).subspan(count == 1 ? 0 : 1, count);
    world.select(backwards).reduce(part, [](Digits high, Digits low) {
      return Digits{(high.value * low.scale) + low.value, high.scale * low.scale};
    });
  }
  const long expected = std::stol(std::string("654321").substr(6 - backwards.size()));
  EXPECT_EQ(std::ranges::count(all, expected, &Digits::value), std::ssize(all));
}

TEST(Grid, BroadcastsMoreThanOneCallTakes) {
  const node_grid world = node_grid::world();
  std::vector<char> bytes((std::size_t{1} << 24) + 5, static_cast<char>(world.node()));
  world.broadcast(std::span(bytes), world.size() - 1);
  EXPECT_EQ(bytes.front(), world.size() - 1);
  EXPECT_EQ(bytes.back(), world.size() - 1);
}

TEST(Grid, WorksOnAnyCommunicatorAndKeepsOutOfItsMessages) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, node_grid::world().node() % 2, 0, &half);
  int received = 0;
  MPI_Request anything = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &anything);

  const node_grid grid(half);
  heddle::distributed_array<long, 1> ring({grid, {grid.size()}, {heddle::block()}},
                                          {heddle::halo(1).periodic()});
  ring(grid.node()) = grid.node();
  ring.exchange_halos();
  EXPECT_EQ(ring(grid.node() + 1), (grid.node() + 1) % grid.size());

  const int own = 7;
  MPI_Send(&own, 1, MPI_INT, grid.node(), 0, half);
  MPI_Wait(&anything, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, own);
  MPI_Comm_free(&half);
  EXPECT_EQ(grid.reduce(1, std::plus{}), grid.size());
}

}  // namespace
}  // namespace test
