// What the command's own tests cannot reach: each way of the race check, many hosts, and time.
#include <gmock/gmock.h>

#include <random>

#include "check/builder.hpp"
#include "check/precedence.hpp"
#include "support/helpers.hpp"
#include "workflow/coordinator/queue.hpp"

namespace heddle::flow {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

class RandomGraph {
 public:
  explicit RandomGraph(std::mt19937_64& random) : random_(random) {
    Builder::Fork fork(builder_);
    for (int branch = 0; branch < 4; ++branch) {
      add_block(3);
      fork.end_branch();
    }
    fork.join();
    graph = std::move(builder_).finish();
  }

  Graph graph;

 private:
  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  Index event() { return builder_.event(std::to_string(below(8))); }

  Index condition(int depth) {
    if (depth == 0 || below(3) == 0) {
      return builder_.graph.events[event()].node;
    }
    const std::array parts{condition(depth - 1), condition(depth - 1)};
    return builder_.condition(below(3) == 0 ? Graph::Node::all : Graph::Node::any, parts);
  }

  void add_block(int depth) {
    for (std::uint64_t left = below(4); left > 0; --left) {
      const std::uint64_t kind = below(depth > 0 ? 9 : 7);
      if (kind < 3) {
        builder_.compute({}, {});
      } else if (kind < 6) {
        builder_.notify(event());
      } else if (kind < 7) {
        builder_.wait(std::array{condition(2)});
      } else {
        add_fork(depth - 1);
      }
    }
  }

  void add_fork(int depth) {
    Builder::Fork fork(builder_);
    for (std::uint64_t left = below(depth == 0 ? 20 : 4); left > 0; --left) {
      add_block(depth);
      fork.end_branch();
    }
    fork.join();
  }

  std::mt19937_64& random_;
  Builder builder_;
};

std::vector<bool> reached_without(const Graph& graph, Index withheld) {
  std::vector<bool> is_reached(graph.nodes.size());
  const auto has_passed = [&](Index node) { return is_reached[node] && node != withheld; };
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (Index node = 0; node < graph.nodes.size(); ++node) {
      const bool can_start = graph.nodes[node] == Graph::Node::any
                                 ? std::ranges::any_of(graph.predecessors[node], has_passed)
                                 : std::ranges::all_of(graph.predecessors[node], has_passed);
      has_grown = has_grown || (can_start && !is_reached[node]);
      is_reached[node] = can_start;
    }
  }
  return is_reached;
}

bool can_end(const Graph& graph) {
  const std::vector<bool> is_reached = reached_without(graph, none);
  for (Index node = 0; node < graph.nodes.size(); ++node) {
    if (graph.nodes[node] == Graph::Node::wait && !is_reached[node]) {
      return false;
    }
  }
  return true;
}

void expect_brute_force(const Graph& graph, std::size_t patience) {
  Findings findings;
  const Order order(graph, findings);
  std::vector<Precedence::Question> questions;
  std::vector<bool> expected;
  for (const Graph::Call& earlier : graph.calls) {
    const std::vector<bool> is_reached = reached_without(graph, earlier.node);
    for (const Graph::Call& later : graph.calls) {
      if (order.positions[earlier.node] < order.positions[later.node]) {
        questions.push_back({earlier.node, later.node});
        expected.push_back(!is_reached[later.node]);
      }
    }
  }
  Precedence(graph, order, patience).answer(questions);
  for (std::size_t at = 0; at < questions.size(); ++at) {
    ASSERT_EQ(questions[at].is_ordered, expected[at]) << "with the patience " << patience;
  }
}

TEST(Precedence, AgreesWithBruteForce) {
  std::mt19937_64 random(test::seed());
  for (int checked = 0; checked < 300 && !HasFailure();) {
    const Graph graph = RandomGraph(random).graph;
    if (can_end(graph)) {
      ++checked;
      for (const std::size_t patience : {0U, 3U, 1000U}) {
        expect_brute_force(graph, patience);
      }
    }
  }
}

TEST(Pool, AGangTakesFewHostsAndThenIsNearItsData) {
  workflow::Pool pool({0, 0, 0, 0, 4, 4, 6, 6, 6});
  EXPECT_THAT(pool.choose(2, {}), ElementsAre(4, 5));
  EXPECT_THAT(pool.choose(2, {{3, 10}}), ElementsAre(0, 3));
  EXPECT_THAT(pool.choose(3, {{4, 10}, {5, 10}}), ElementsAre(6, 7, 8));
  EXPECT_THAT(pool.choose(6, {}), ElementsAre(0, 1, 2, 3, 4, 5));
  pool.occupy(std::array{0, 1, 7}, {});
  EXPECT_THAT(pool.choose(3, {{8, 5}, {2, 1}}), ElementsAre(2, 6, 8));
}

class Queue : public testing::Test {
 protected:
  static constexpr Index large = 1000;

  Queue() {
    queue.add(large, -5, 4);
    for (Index task = 0; task < 100; ++task) {
      queue.add(task, 0, 1);
    }
  }

  /// Each ends before the next starts.
  int small_tasks_that_start() {
    int count = 0;
    for (auto task = queue.take(pool, now); task && task != large; task = queue.take(pool, now)) {
      ++count;
    }
    return count;
  }

  const platform::Instant now = platform::Clock::now();
  std::optional<platform::Duration> usual_time;
  workflow::Pool pool{{0, 0, 0, 0}};
  workflow::Queue queue{{[](Index task) -> std::size_t { return task == 7 ? 1 : 0; },
                         [this](Index) { return usual_time; }}};
};

TEST_F(Queue, ATaskWhoseDataIsAtHandGoesBeforeItsEquals) {
  EXPECT_EQ(queue.take(pool, now), 7);
  EXPECT_EQ(queue.take(pool, now), 0);
}

TEST_F(Queue, RanksAreKeptForAGangThatHasBeenOvertaken) {
  usual_time = 1s;
  pool.occupy(std::array{0}, now - 1s);
  EXPECT_EQ(small_tasks_that_start(), 8);
  pool.release(std::array{0});
  EXPECT_EQ(queue.take(pool, now), large);
}

TEST_F(Queue, ShortTasksGoOnWhileThatGangWaitsForALongOne) {
  usual_time = 1s;
  pool.occupy(std::array{0}, now - 1h);
  EXPECT_EQ(small_tasks_that_start(), 100);
}

}  // namespace
}  // namespace heddle::flow
