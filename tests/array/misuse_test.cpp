#include <future>
#include <heddle/array.hpp>

#include "support/helpers.hpp"

namespace test {
namespace {

using heddle::block;
using heddle::halo;
using heddle::layout;
using Numbers = heddle::distributed_array<double, 1>;

class Misuse : public testing::Test {
 protected:
  const heddle::node_grid world = heddle::node_grid::world();
  const layout blocks{world, {100}, {block()}};
  const layout dealt{world, {100}, {heddle::cyclic()}};
};

TEST_F(Misuse, OfGrids) {
  EXPECT_THAT([&] { return world.reshaped({7, 0}); }, throws("{7 x any} cannot be made of"));
  EXPECT_THAT([&] { return world.subset({{0, 7}}); }, throws("has no subset [0, 7)"));
  EXPECT_THAT([&] { return world.select({0, 0}); }, throws("the same node"));
  EXPECT_THAT([&] { return world.coordinate(1); }, throws("has no dimension 1"));
  EXPECT_THAT([&] { return world.broadcast(1, 7); }, throws("no node 7 to broadcast from"));
  EXPECT_THAT([] { return heddle::node_grid(MPI_COMM_NULL); }, throws("MPI_COMM_NULL"));
  EXPECT_THAT([&] { std::async([&] { world.barrier(); }).get(); }, throws("MPI_THREAD_SERIALIZED"));
}

TEST_F(Misuse, OfLayouts) {
  const heddle::node_grid one = world.select({0});
  EXPECT_THAT([&] { layout(one, {4, 4}, {block()}); }, throws("2 extents and 1 distribution"));
  EXPECT_THAT([&] { layout(one, {4, 4}, {block(), block()}); }, throws("but its grid has 1"));
  EXPECT_THAT([&] { layout(one, {-4}, {block()}); }, throws("has the extent -4"));
  EXPECT_THAT([&] { layout(one, {4}, {block(3)}); }, throws("1 block of 3 cannot cover"));
  EXPECT_THAT([&] { layout(one, {4}, {heddle::cyclic(0)}); }, throws("in widths of 0"));
  EXPECT_THAT([&] { layout(one, {4}, {heddle::gblock({2, 2})}); }, throws("gblock has 2 sizes"));
  EXPECT_THAT([&] { layout(one, {4}, {heddle::gblock({5})}); }, throws("add up to 5"));
  EXPECT_THAT([&] { return blocks.aligned({100}, {{0, 1}}); }, throws("no room for 100 at the"));
  EXPECT_THAT([&] { return blocks.aligned({1, 1}, {{0}, {0}}); }, throws("and so is another"));
  EXPECT_THAT([&] { return blocks.owner({100}); }, throws("has no part [100, 101)"));
}

TEST_F(Misuse, OfArrays) {
  EXPECT_THAT([&] { Numbers(blocks, {halo(-1)}); }, throws("has the widths -1"));
  EXPECT_THAT([&] { Numbers(dealt, {halo(1)}); }, throws("can only have halo::full()"));
  EXPECT_THAT([&] { Numbers(blocks, {halo(), halo()}); }, throws("got 2 halos"));
  EXPECT_THAT([&] { Numbers(layout::replicated(world, {2, 2})); }, throws("a layout that has 2"));
  EXPECT_THAT([&] { Numbers(layout::replicated(world, {1L << 59})); }, throws("over 2^60 bytes"));
  EXPECT_THAT([&] { return Numbers(dealt).view(); }, throws("dimension 0 is cyclic"));
  Numbers numbers(blocks, {halo(1).periodic()});
  EXPECT_THAT([&] { numbers.at(101) = 0; }, throws("does not hold the element (101)"));
  EXPECT_THAT([&] { numbers.exchange_halos({halo(2)}); }, throws("reaches past the halo"));
  EXPECT_THAT([&] { for_each_owned(numbers, {{0, 101}}, [](long) {}); },
              throws("no part [0, 101)"));
  const heddle::transfer first = numbers.start_halo_exchange();
  if (world.size() > 1) {  // A rank's copies to itself are made at the start.
    EXPECT_THAT([&] { numbers.exchange_halos(); }, throws("still on their way"));
  }
}

TEST_F(Misuse, OfRedistribution) {
  const Numbers from(blocks);
  Numbers shorter(layout(world, {99}, {block()}));
  EXPECT_THAT([&] { redistribute(from, shorter); }, throws("100 elements to 99"));
  Numbers apart(layout::replicated(heddle::node_grid(MPI_COMM_SELF), {100}));
  EXPECT_THAT([&] { redistribute(from, apart); }, throws("different communicators"));
}

}  // namespace
}  // namespace test
