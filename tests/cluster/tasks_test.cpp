#include <algorithm>
#include <bit>
#include <complex>
#include <numeric>
#include <set>
#include <stdexcept>
#include <variant>

#include "cluster/cluster.hpp"

namespace test {
namespace {

using heddle::in;
using heddle::inout;
using heddle::out;
using testing::Each;

using ClusterRandom = Cluster;

TEST_F(ClusterRandom, ProgramsGiveTheSequentialResult) {
  check_random_programs();
  if (nodes > 1) {
    EXPECT_THAT(done().tasks, Each(testing::Gt(0)));
  }
}

TEST_F(Cluster, AHintIsTakenModuloTheNodes) {
  std::vector<int> where(12, -1);
  heddle::scope tasks;
  for (int hint = 0; int& node : where) {
    tasks.spawn({.node = hint++}, note_node, out(node));
  }
  tasks.wait();
  for (int hint = 0; const int node : where) {
    EXPECT_EQ(node, hint++ % nodes);
  }
}

TEST_F(Cluster, TheCyclicMapUsesEveryNode) {
  std::set<int> used;
  for (std::size_t block = 0; block < 100; ++block) {
    used.insert(heddle::cyclic_node(block / 10, block % 10));
  }
  EXPECT_EQ(used.size(), nodes);
  EXPECT_EQ(*used.rbegin(), last);
}

struct Settings {
  double scale;
  char letters[3];
};

const heddle::task describe{
    "describe", heddle::cpu([](std::span<char> text, const std::string& word,
                               const std::vector<short>& numbers, Settings settings) {
      const std::string all = word + std::to_string(numbers.at(1)) + settings.letters +
                              std::to_string(static_cast<int>(settings.scale)) + " on " +
                              std::to_string(heddle::this_node());
      std::ranges::fill(std::ranges::copy(all, text.begin()).out, text.end(), '\0');
    })};

TEST_F(Cluster, PlainArgumentsTravelByValue) {
  std::vector<char> text(100);
  const std::string word(40, 'w');
  heddle::scope tasks;
  tasks.spawn({.node = last}, describe, out(std::span(text)), word, std::vector<short>{4, 5},
              Settings{.scale = 7, .letters = "ab"});
  tasks.wait();
  EXPECT_EQ(text.data(), word + "5ab7 on " + std::to_string(last));
}

template <class First, class Second>
struct Pair {
  First first;
  Second second;
};

template <class... Members>
constexpr bool each_travels = (heddle::detail::plain_data<Pair<int, Members>> && ...);
template <class... Members>
constexpr bool none_travels = (!heddle::detail::plain_data<Pair<char[40], Members>> && ...);

static_assert(
    each_travels<double[5000], std::array<float, 36>, std::complex<double>, std::optional<int>,
                 std::variant<int, double>, std::chrono::seconds, Pair<bool, std::byte>[3]>);
static_assert(none_travels<int*, void (*)(), heddle::tile<double>, std::span<int>, std::string_view,
                           std::reference_wrapper<int>, std::optional<int*>,
                           Pair<std::complex<double>, int*>, Pair<std::optional<int>, int*>,
                           Pair<std::variant<int, double>, int*>, Pair<std::chrono::seconds, int*>,
                           Pair<std::array<double, 36>, int*>, std::array<int*, 2>>);

TEST_F(Cluster, AnAddressKeepsItsTaskOnNodeZero) {
  struct Holder {
    int count;
    const int* pointer;
  };
  const int value = 1;
  std::array<int, 4> where{-1, -1, -1, -1};
  heddle::scope tasks;
  tasks.spawn({.node = last}, note_node, out(where[0]), &value);
  tasks.spawn({.node = last}, note_node, out(where[1]), Holder{1, &value});
  tasks.spawn({.node = last}, note_node, out(where[2]), std::string_view("text"));
  tasks.spawn({.node = last}, [](int& node) { node = heddle::this_node(); }, out(where[3]));
  tasks.wait();
  EXPECT_THAT(where, Each(0));
}

const heddle::task sum_by_children{
    "sum by children", heddle::cpu([](std::span<const Cell> cells, Cell& total, int& strays) {
      std::vector<int> where(cells.size());
      heddle::scope children;
      for (std::size_t index = 0; index < cells.size(); ++index) {
        children.spawn(add_sum, in(cells[index]), inout(total));
        children.spawn(note_node, out(where[index]));
      }
      children.wait();
      strays = static_cast<int>(where.size()) -
               static_cast<int>(std::ranges::count(where, heddle::this_node()));
    })};

TEST_F(ClusterOfSeveral, ARemoteTaskSpawnsLocalChildren) {
  const Cells cells(200, 3);
  Cell total = 1;
  int strays = -1;
  heddle::scope tasks;
  tasks.spawn({.node = last}, sum_by_children, in(std::span(cells)), inout(total), out(strays));
  tasks.wait();
  EXPECT_EQ(total, 601);
  EXPECT_EQ(strays, 0);
  EXPECT_EQ(done().remote_tasks, 1);
}

const heddle::task fail{"fail", heddle::cpu([](int& /*result*/, const std::string& message) {
                          throw std::out_of_range(message);
                        })};

TEST_F(ClusterOfSeveral, AnExceptionReachesWaitWithItsTaskAndRank) {
  int result = 5;
  heddle::scope tasks;
  tasks.spawn({.label = "second try", .node = last}, fail, inout(result), std::string("no pivot"));
  tasks.spawn({.node = last}, note_node, out(result));
  EXPECT_THAT([&] { tasks.wait(); },
              throws<std::out_of_range>("task \"fail\" (second try) failed on rank " +
                                        std::to_string(last) + ": no pivot"));
  EXPECT_EQ(result, 5);
  tasks.spawn({.node = last}, note_node, out(result));
  tasks.wait();
  EXPECT_EQ(result, last);
}

const heddle::task throw_number{"throw number", heddle::cpu([] { throw 1; })};

TEST_F(ClusterOfSeveral, AnExceptionOfAnotherTypeBecomesAnError) {
  heddle::scope tasks;
  tasks.spawn({.node = 1}, throw_number);
  EXPECT_THAT([&] { tasks.wait(); }, throws("task \"throw number\" failed on rank 1"));
}

TEST_F(Cluster, AnArrayAndItsManySlicesTakeTurns) {
  Cells cells(16'000);
  heddle::scope tasks;
  for (int round = 0; round < 2; ++round) {
    for (int slice = 0; slice < 2000; ++slice) {
      tasks.spawn({.node = slice}, bump,
                  inout(std::span(cells).subspan(8 * static_cast<std::size_t>(slice), 8)), 1);
    }
    tasks.spawn({.node = last}, bump, inout(std::span(cells)), 1);
  }
  tasks.wait();
  EXPECT_THAT(cells, Each(4));
}

TEST_F(ClusterOfSeveral, DataStaysWhereItWasWrittenAndTasksFollowIt) {
  Cells cells(100'000);
  heddle::scope tasks;
  tasks.spawn({.node = last}, fill, out(std::span(cells)), 1);
  for (int step = 0; step < 20; ++step) {
    tasks.spawn(bump, inout(std::span(cells)), 1);
  }
  tasks.wait();
  EXPECT_THAT(cells, Each(21));
  EXPECT_EQ(done().tasks.back(), 21);
  EXPECT_EQ(done().bytes_from_node_0, 0);
  EXPECT_EQ(done().bytes_to_node_0, cells.size() * sizeof(Cell));
}

TEST_F(ClusterOfSeveral, DataGoesDirectlyBetweenOtherNodes) {
  Cells cells(100'000);
  heddle::scope tasks;
  tasks.spawn({.node = 1}, fill, out(std::span(cells)), 0);
  for (int node = 1; node < nodes; ++node) {
    tasks.spawn({.node = node}, bump, inout(std::span(cells)), 1);
  }
  tasks.wait();
  const std::size_t bytes = cells.size() * sizeof(Cell);
  EXPECT_THAT(cells, Each(last));
  EXPECT_EQ(done().bytes_between_others, bytes * static_cast<std::size_t>(last - 1));
  EXPECT_EQ(done().bytes_from_node_0 + done().bytes_to_node_0, bytes);
}

TEST_F(ClusterOfSeveral, WidelyReadDataIsForwarded) {
  Cells cells(1'000'000);
  Cells sums(static_cast<std::size_t>(nodes));
  heddle::scope tasks;
  tasks.spawn({.node = 0}, fill, out(std::span(cells)), 2);
  for (int node = 0; Cell & sum : sums) {
    tasks.spawn({.node = node++}, add_sum, in(std::span(cells)), inout(sum));
  }
  tasks.wait();
  EXPECT_THAT(sums, Each(2'000'000));
  const std::size_t bytes = cells.size() * sizeof(Cell);
  EXPECT_EQ((done().bytes_from_node_0 + done().bytes_between_others) / bytes, last);
  EXPECT_LE(done().bytes_from_node_0 / bytes, std::bit_width(static_cast<unsigned>(last)));
}

const heddle::task dawdle{"dawdle", heddle::cpu([](int& node) {
                            std::this_thread::sleep_for(5ms);
                            node = heddle::this_node();
                          })};

TEST_F(Cluster, IdleNodesTakeWork) {
  std::vector<int> where(200);
  heddle::scope tasks;
  for (int& node : where) {
    tasks.spawn(dawdle, out(node));
  }
  tasks.wait();
  EXPECT_EQ(std::set(where.begin(), where.end()).size(), nodes);
}

TEST_F(Cluster, LargeTilesWithGapsArriveWhole) {
  constexpr long side = 1500;
  Cells matrix(side * side);
  std::iota(matrix.begin(), matrix.end(), 0);
  heddle::scope tasks;
  const heddle::tile<Cell> all(matrix.data(), side, side, side);
  const heddle::tile<Cell> upper(matrix.data(), 1001, side, side);
  const heddle::tile<Cell> lower(matrix.data() + 1001, side - 1001, side, side);
  tasks.spawn({.node = 1}, bump, inout(upper), 1);
  tasks.spawn({.node = 2}, bump, inout(lower), 1);
  tasks.spawn({.node = 3}, bump, inout(all), 2);
  tasks.wait();
  Cells expected(matrix.size());
  std::iota(expected.begin(), expected.end(), 3);
  EXPECT_TRUE(matrix == expected);
}

TEST_F(Cluster, ScopesOfSeveralThreadsShareTheNodes) {
  std::vector<Cells> rows(4, Cells(50));
  std::vector<std::jthread> threads;
  threads.reserve(rows.size());
  for (Cells& row : rows) {
    threads.emplace_back([&row] {
      heddle::scope tasks;
      for (int step = 0; step < 100; ++step) {
        tasks.spawn({.node = step}, bump, inout(std::span(row)), 1);
      }
    });
  }
  threads.clear();
  EXPECT_THAT(rows, Each(Each(100)));
}

}  // namespace
}  // namespace test
