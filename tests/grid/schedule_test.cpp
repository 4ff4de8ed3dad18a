// What schedules show and refuse, how many loops and exchanges they take, and wrong arguments.
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "grid/support.hpp"

namespace test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

void slope(writes<u_field> s, reads<t_field, west> h) { s() = h() - h(west); }
void relax(updates<t_field> h, reads<u_field, east> s, double rate) {
  h() += rate * (s(east) - s());
}
void smear(writes<t_field> out, reads<t_field, cross<1>> in) { out() = in(west) + in(north); }

using Layers = field<layered<t_points>>;

template <auto From>
void shift(writes<Layers> out, reads<Layers, From> in) {
  out() = (0.5 * in()) + in(From) + 1;
}

using Points = field<w0<0>>;

void count_cells(increments<column<Points>> count, reads<column<Points>> one) {
  for (int dof = 0; dof < 8; ++dof) {
    count(dof, 0) += one(dof, 0);
  }
}

struct Schedules : testing::Test {
  Schedules() {
    h.assign([](int i, int j) { return i * j; });
  }

  /// How many more there are after `action`.
  static domain_totals cost(const domain& on, const std::function<void()>& action) {
    const domain_totals before = on.totals();
    action();
    return {on.totals().loops - before.loops, on.totals().exchanges - before.exchanges};
  }

  schedule diffusion() { return schedule(kernel<slope>(s, h), kernel<relax>(h, s, 0.1)); }

  staggered_grid grid{{.nx = 40, .ny = 30}};
  t_field h{grid, "h"};
  t_field other{grid, "other"};
  u_field s{grid, "s"};
};

TEST_F(Schedules, ShowTheirLoopsAndUndoEachChange) {
  schedule plan = diffusion();
  const std::string plain =
      "loop 0\n  slope(write s, h[W1]) over internal U points\n"
      "loop 1\n  relax(update h, s[E1]) over internal T points\n";
  EXPECT_EQ(plan.view(), plain);
  plan.fuse("slope", "relax", stencils::overlap).tile(0, 20, 8).tile_steps(3);
  EXPECT_THAT(plan.view(),
              testing::StartsWith("loop 0: tiles of 32 x 8, overlapping, 3 steps at a time\n"));
  EXPECT_EQ(plan.undo().undo().undo().view(), plain);
  EXPECT_REFUSED(plan.undo(), "the schedule is the plain one");
}

// Rows so long that fused kernels take their levels a few at a time, and reuse each other's lines.
TEST_F(Schedules, GiveThePlainValuesUpManyLevels) {
  const auto result = [](bool is_fused) {
    const staggered_grid deep({.nx = 900, .ny = 3, .levels = 17});
    Layers a(deep, "a");
    Layers b(deep, "b");
    a.assign([](int i, int j, int k) { return i + (7 * j * k); });
    schedule plan(kernel<shift<at<0, 0, -2>>>(b, a), kernel<shift<west>>(a, b),
                  kernel<shift<below>>(b, a), kernel<shift<above>>(a, b),
                  kernel<shift<at<0, 1, 3>>>(b, a), kernel<shift<below>>(a, b),
                  kernel<shift<east>>(b, a), kernel<shift<east>>(a, b));
    if (is_fused) {
      plan.fuse(0, 7, stencils::overlap).tile(0, 1024, 3);
    }
    plan.run();
    return a.read().values;
  };
  EXPECT_TRUE(result(true) == result(false));
}

TEST_F(Schedules, NameTheKernelsAndTheFieldInARefusal) {
  schedule plan = diffusion();
  const std::string before = plan.view();
  EXPECT_REFUSED(
      plan.fuse(0, 1),
      "cannot fuse slope with relax: slope writes s, and then relax reads s at its neighbours");
  EXPECT_REFUSED(plan.reorder("relax", 0), "cannot run relax before slope: slope writes s");
  EXPECT_REFUSED(plan.tile_steps(2), "fuse all the loops first");
  EXPECT_REFUSED(plan.colour(0), "it writes no shared dofs");
  EXPECT_REFUSED(plan.place_on(0, heddle::processor::cuda), "slope was not built by nvcc");
  EXPECT_REFUSED(plan.tile("advect", 8, 8), "no kernel \"advect\"");
  EXPECT_REFUSED(plan.run(kernel<slope>(s, h), kernel<relax>(other, s, 0.1)), "in place of h");
  EXPECT_EQ(plan.view(), before);
}

TEST_F(Schedules, ExchangeAHaloOnlyWhenItIsDirty) {
  schedule reader(kernel<slope>(s, h));
  EXPECT_EQ(cost(grid, [&] { reader.run(); }).exchanges, 1);
  EXPECT_EQ(cost(grid, [&] { reader.run(); }).exchanges, 0);
  EXPECT_EQ(cost(grid, [&] { invoke(scale(h, 2)); }).exchanges, 0);
  EXPECT_EQ(cost(grid, [&] { reader.run(); }).exchanges, 1);
  EXPECT_EQ(cost(grid, [&] { schedule(set(h, 1)).compute_in_halo(0, 1).run(); }).exchanges, 0);
  EXPECT_EQ(cost(grid, [&] { reader.run(); }).exchanges, 0);
}

TEST_F(Schedules, ExchangeOnlyWhatAnAutomaticPassReadsAtNeighbours) {
  const auto exchanges_of = [&](const auto&... kernels) {
    return cost(grid, [&] { invoke(kernels...), grid.wait(); }).exchanges;
  };
  EXPECT_EQ(exchanges_of(kernel<slope>(s, h)), 1);
  EXPECT_EQ(exchanges_of(kernel<slope>(s, h), copy(other, h)), 0);
  EXPECT_EQ(exchanges_of(scale(h, 2), axpy(other, 2, h)), 0);
  EXPECT_EQ(exchanges_of(kernel<slope>(s, h), kernel<relax>(h, s, 0.1)), 1);  // Of h, and not of s.
  EXPECT_EQ(exchanges_of(kernel<slope>(s, h), set(s, 0)), 0);
}

std::filesystem::path sign_of_work;
std::atomic<bool> has_told;

void smear_and_tell(writes<t_field> out, reads<t_field, cross<1>> in, bool tells) {
  if (tells && !has_told.exchange(true)) {
    std::ofstream{sign_of_work};
  }
  out() = in(west) + in(north);
}

/// Hangs unless rank 0 computes something before it has its halos. A width of 0 is automatic.
void smear_with_late_neighbours(int tile_width) {
  const staggered_grid large({.nx = 1600, .ny = 1600});
  t_field in(large, "in");
  t_field out(large, "out");
  sign_of_work = testing::TempDir() + "heddle-" + std::to_string(all_ranks().broadcast(getpid()));
  has_told = false;
  for (const bool holds_back : {false, true}) {
    invoke(set(in, 1));
    large.wait();
    // Rank 0 can have no halo until it has computed something.
    while (holds_back && large.rank() != 0 && !exists(sign_of_work)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    const bool tells = holds_back && large.rank() == 0;
    if (tile_width == 0) {
      invoke(kernel<smear_and_tell>(out, in, tells));
    } else {
      schedule(kernel<smear_and_tell>(out, in, tells)).tile(0, tile_width, 64).run();
    }
    large.wait();
  }
  double total = 0;
  invoke(sum_of(total, out));
  EXPECT_EQ(total, 2 * 1600 * 1600);
  if (large.rank() == 0) {
    remove(sign_of_work);
  }
}

TEST(Halos, TravelWhileTheInteriorIsComputed) {
  for (const int tile_width : {0, 256, 1024, 2048}) {
    smear_with_late_neighbours(tile_width);
  }
}

TEST_F(Schedules, RunWithNewFieldsThatStartAsZeros) {
  schedule plan(kernel<slope>(s, h), scale(other, 1));
  plan.compute_in_halo(0, 1);
  for (int step = 1; step < 4; ++step) {
    u_field new_slope(grid, "slope");
    t_field fresh(grid, "fresh");
    plan.run(kernel<slope>(new_slope, h), scale(fresh, step));
    EXPECT_EQ(new_slope.read()(3, 7), 7);
    EXPECT_THAT(fresh.read().values, testing::Each(0));
    invoke(set(fresh, step));  // The next one gets its storage.
    grid.wait();
  }
}

TEST_F(Schedules, SaveLoopsAndExchangesByTilingOverSteps) {
  schedule plan = diffusion();
  const auto six_steps = [&] {
    for (int step = 0; step < 6; ++step) {
      plan.run();
    }
  };
  const domain_totals plain = cost(grid, six_steps);
  EXPECT_EQ(std::pair(plain.loops, plain.exchanges), std::pair(12UL, 12UL));
  plan.fuse(0, 1, stencils::overlap).tile_steps(3);
  const domain_totals tiled = cost(grid, six_steps);
  EXPECT_EQ(std::pair(tiled.loops, tiled.exchanges), std::pair(2UL, 2UL));
}

TEST_F(Schedules, ExchangeAMeshsHaloOnlyWhenItIsDirty) {
  const mesh plane(periodic_plane{12, 12});
  Points one(plane, "one");
  Points count(plane, "count");
  const unsigned each = plane.ranks() > 1 ? 1 : 0;
  const auto add = [&] { invoke(kernel<count_cells>(count, one)); };
  EXPECT_EQ(cost(plane, [&] { invoke(set(one, 1), set(count, 0)); }).exchanges, 0);
  EXPECT_EQ(cost(plane, add).exchanges, each);
  EXPECT_EQ(cost(plane, add).exchanges, 0);
  EXPECT_THAT(count.read().values, testing::Each(8));
  schedule(set(one, 2)).compute_in_halo(0, 1).run();
  EXPECT_EQ(cost(plane, add).exchanges, 0);
  EXPECT_THAT(count.read().values, testing::Each(16));
  EXPECT_REFUSED(
      schedule(kernel<count_cells>(count, one), kernel<count_cells>(one, count)).fuse(0, 1),
      "count_cells increments count, and then count_cells reads count, whose dofs several cells "
      "share");
}

TEST_F(Schedules, RefuseWrongArgumentsAndRunNothing) {
  const staggered_grid elsewhere(grid.shape());
  u_field stranger(elsewhere, "stranger");
  EXPECT_REFUSED(invoke(set(other, 1), kernel<slope>(stranger, h)),
                 "slope was given stranger and h, which are fields of different grids");
  EXPECT_REFUSED(invoke(kernel<smear>(h, h)), "smear would write h while it reads other points");
  EXPECT_REFUSED(invoke(kernel<slope, stagger::north_east>(s, h)), "whose offset is south_west");
  double total = 0;
  EXPECT_REFUSED(invoke(sum_of(total, h), scale(other, total)), "separate invokes");
  EXPECT_THAT(other.read().values, testing::Each(0));
  EXPECT_REFUSED(static_cast<void>(h.read()(40, 0)), "has no point (40, 0, 0)");
  EXPECT_REFUSED(staggered_grid({.nx = 4}), "a grid's ny is 0");
  EXPECT_REFUSED(mesh(periodic_plane{2, 5}), "nx is 2, and must be from 3");
}

TEST_F(Schedules, SumExactly) {
  h.assign([](int i, int j) { return i == 0 ? 0x1p-60 : std::ldexp(j % 2 == 0 ? i : -i, 20 * i); });
  double total = 0;
  double least = 0;
  double most = 0;
  invoke(sum_of(total, h), range_of(least, most, h));
  EXPECT_EQ(total, 30 * 0x1p-60);
  EXPECT_EQ(most, std::ldexp(39, 780));
  EXPECT_EQ(least, -most);
  h.assign([](int i, int j) { return i == 39 && j == 29 ? NAN : 1; });
  invoke(sum_of(total, h), range_of(least, most, h));
  EXPECT_TRUE(std::isnan(total) && std::isnan(least) && std::isnan(most));
}

TEST(Properties, FollowTheSphere) {
  const staggered_grid band({.nx = 36,
                             .ny = 18,
                             .system = coordinates::spherical,
                             .dx = 10,
                             .dy = 10,
                             .y0 = -85,
                             .radius = 1});
  double area = 0;
  const t_field areas = property_field<t_points>(band, property::area);
  invoke(sum_of(area, areas));
  EXPECT_NEAR(area, 4 * std::numbers::pi, 0.02);
  EXPECT_EQ(property_field<v_points>(band, property::y).read()(0, 0), -90);
  EXPECT_THAT([] { staggered_grid({.nx = 4, .ny = 200, .system = coordinates::spherical}); },
              ThrowsMessage<heddle::error>(HasSubstr("from 0 to 199 degrees")));
}

void add_up_from_below(updates<column<Layers>> t) { t(0) += t(-1); }

TEST(Columns, RefuseALevelThatTheyLackWhenUnoptimised) {
  const staggered_grid alone({.nx = 2, .ny = 2, .levels = 3}, heddle::node_grid(MPI_COMM_SELF));
  Layers t(alone, "t");
  EXPECT_THAT(([&] { invoke(kernel<add_up_from_below>(t)), alone.wait(); }),
              ThrowsMessage<heddle::error>(HasSubstr("level -1 of a column")));
}

TEST(Files, RefuseFieldsThatHaveBeenSwapped) {
  const std::string path = testing::TempDir() + "swapped" + std::to_string(getpid()) + ".nc";
  const mesh sphere(cubed_sphere{.cells = 2, .layers = 1}, heddle::node_grid(MPI_COMM_SELF));
  Points now(sphere, "now");
  Points next(sphere, "next");
  netcdf_history history(path);
  history.append(0, {now, next});
  std::swap(now, next);
  EXPECT_THAT(([&] { history.append(1, {now, next}); }),
              ThrowsMessage<heddle::error>(HasSubstr("in their order")));
  write_checkpoint(path, {now, next});
  std::swap(now, next);  // As a new process has them.
  EXPECT_THAT(([&] { read_checkpoint(path, {now, next}); }),
              ThrowsMessage<heddle::error>(HasSubstr("it has next before now")));
  EXPECT_NO_THROW(read_checkpoint(path, {now}));
  std::filesystem::remove(path);
}

TEST(Files, RefuseAnotherRadiusAndATimeThatDoesNotRise) {
  const heddle::node_grid self(MPI_COMM_SELF);
  const std::string path = testing::TempDir() + "radius" + std::to_string(getpid()) + ".nc";
  const mesh small(cubed_sphere{.cells = 2, .layers = 1, .radius = 2}, self);
  const mesh large(cubed_sphere{.cells = 2, .layers = 1, .radius = 3}, self);
  const Points saved(small, "p");
  Points restored(large, "p");
  write_checkpoint(path, {saved});
  EXPECT_THAT([&] { read_checkpoint(path, {restored}); },
              ThrowsMessage<heddle::error>(HasSubstr("radius 2, and the field")));
  netcdf_history history(path);
  history.append(5, {saved});
  for (const double time : {5.0, 1.0, double{NAN}}) {
    EXPECT_THAT([&] { history.append(time, {saved}); },
                ThrowsMessage<heddle::error>(HasSubstr("later")));
  }
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace test
