// Adaptive tasks, and the loops built on them.
#include <bit>
#include <condition_variable>
#include <limits>
#include <mutex>
#include <numeric>
#include <optional>
#include <set>
#include <stdexcept>
#include <thread>
#include <vector>

#include "support/helpers.hpp"

namespace test {
namespace {

using testing::Each;

TEST(ParallelFor, RunsEachIterationOnce) {
  std::mt19937 random(seed());
  for (int round = 0; round < 200; ++round) {
    std::vector<int> visits(random() % (1U << (random() % 15)));
    const auto slow = static_cast<std::size_t>(1 + (random() % 2000));
    heddle::parallel_for(0, visits.size(), [&](std::size_t i) {
      ++visits[i];
      if (i % slow == slow - 1 && slow > 50) {
        spin_for(10us);
      }
    });
    ASSERT_THAT(visits, Each(1));
  }
}

TEST(ParallelFor, CoversTwoAndThreeDimensions) {
  std::vector<int> visits(std::size_t{7} * 13 * 150);
  const heddle::brick grid(visits.data(), 150, 13, 7, 150, 150 * 13);
  heddle::parallel_for(-3, 4, 2U, 15, 0, 150L,
                       [&](int i, unsigned j, long k) { ++grid(k, j - 2, i + 3); });
  heddle::parallel_for(0, 91, 10, 160, [&](int i, int j) { ++grid(j - 10, i % 13, i / 13); });
  heddle::parallel_for(0, 5, 3, 3, [](int /*i*/, int /*j*/) { FAIL(); });
  EXPECT_THAT(visits, Each(2));
}

TEST(ParallelFor, DoesNotCopyWhatABodyReturns) {
  std::vector<std::atomic<int>> visits(6);
  const auto body = [&visits, uncopyable = std::make_unique<int>()](auto... at) -> auto& {
    std::atomic<int>& cell = visits[(static_cast<std::size_t>(at) + ...)];
    ++cell;
    return cell;
  };
  heddle::parallel_for(0, 6, body);
  heddle::parallel_for(0, 1, 0, 6, body);
  for (const std::atomic<int>& cell : visits) {
    EXPECT_EQ(cell.load(), 2);
  }
}

TEST(ParallelFor, TakesAnyIntegerBounds) {
  const auto sum = [](auto begin, auto end) {
    std::atomic<long> total = 0;
    heddle::parallel_for(begin, end, [&](auto i) {
      total += static_cast<long>(i - static_cast<decltype(i)>(begin));
    });
    return total.load();
  };
  constexpr int top = std::numeric_limits<int>::max();
  constexpr long bottom = std::numeric_limits<long>::min();
  EXPECT_EQ(sum(top - 200, top), 19900);
  EXPECT_EQ(sum(bottom, bottom + 200), 19900);
  EXPECT_EQ(sum(std::int8_t{-100}, std::uint8_t{100}), 19900);
  EXPECT_EQ(sum(5, 2), 0);
  EXPECT_EQ(sum(std::size_t{0}, -1), 0);
  EXPECT_THAT([&] { sum(-1, std::size_t{4}); }, throws("starts below zero"));
  EXPECT_THAT([] { heddle::parallel_for(0, 1L << 40, 0, 1L << 40, [](long, long) {}); },
              throws("2^64"));
}

TEST(ParallelFor, NestsWithTasksAndWithItself) {
  std::vector<long> sums(40);
  heddle::scope outer;
  outer.spawn(
      [](std::span<long> out) {
        heddle::parallel_for(0, out.size(), [&](std::size_t i) {
          heddle::scope inner;
          for (int part = 0; part < 3; ++part) {
            inner.spawn(
                [](long& sum) {
                  sum += heddle::parallel_reduce(0, 1000, 0L, [](int j) { return j; }, std::plus{});
                },
                heddle::inout(out[i]));
          }
        });
      },
      heddle::inout(std::span(sums)));
  outer.wait();
  EXPECT_THAT(sums, Each(3 * 499500));
}

TEST_F(WithHelpers, EveryWorkerJoinsALoopWhoseIterationsNeverCallTheRuntime) {
  let_workers_sleep();
  Meeting everyone(heddle::worker_count());
  heddle::parallel_for(0, heddle::worker_count(), [&](int /*i*/) { everyone.attend(); });
}

TEST_F(WithHelpers, SlowIterationsAtTheEndOfAQuickLoopAreShared) {
  constexpr int count = 100'000;
  std::mutex mutex;
  std::condition_variable arrived;
  std::set<std::thread::id> threads;
  heddle::parallel_for(0, count, [&](int i) {
    if (i >= count - 60) {
      std::unique_lock lock(mutex);
      threads.insert(std::this_thread::get_id());
      arrived.notify_all();
      arrived.wait_for(lock, std::chrono::milliseconds(200), [&] { return threads.size() > 1; });
    }
  });
  EXPECT_GT(threads.size(), 1U);
}

TEST(ParallelFor, RethrowsTheFirstFailureAndStops) {
  for (int round = 0; round < 30; ++round) {
    std::atomic<int> before = 0;
    const auto loop = [&] {
      heddle::parallel_for(0, 1L << 22, [&](long i) {
        if (i >= 3000) {
          throw std::runtime_error("at " + std::to_string(i) + ".");
        }
        ++before;
      });
    };
    ASSERT_THAT(loop, throws<std::runtime_error>("at 3000."));
    ASSERT_EQ(before, 3000);
  }
}

TEST(ParallelFor, AFailureEndsALoopThatWouldTakeForever) {
  const auto loop = [] {
    heddle::parallel_for(0, 1L << 60, [](long i) {
      spin_for(1us);
      if (i == 20000) {
        throw std::runtime_error("enough");
      }
    });
  };
  EXPECT_THAT(loop, throws<std::runtime_error>("enough"));
}

TEST(ParallelReduce, KeepsTheOrderOfItsTerms) {
  for (const int count : {0, 1, 2, 511, 1025, 7001}) {
    const auto letter = [](int i) { return std::string(1, static_cast<char>('a' + (i % 26))); };
    std::string expected = ">";
    for (int i = 0; i < count; ++i) {
      expected += letter(i);
    }
    EXPECT_EQ(heddle::parallel_reduce(0, count, std::string(">"), letter, std::plus{}), expected);
  }
}

// An operator that is not associative shows the shape of the tree. It is the same at every worker
// count, and users' results change if it does.
TEST(ParallelReduce, HasAFixedTree) {
  const auto combine = [](std::uint64_t left, std::uint64_t right) {
    return (std::rotl(left, 5) * 0x9e3779b97f4a7c15U) + right;
  };
  constexpr std::uint64_t leaf = 195;  // 100,000 / 512, which leaves 513 of them.
  std::vector<std::uint64_t> level;
  for (std::uint64_t i = 0; i < 100000; ++i) {
    i % leaf == 0 ? level.push_back(i) : void(level.back() = combine(level.back(), i));
  }
  for (std::size_t width = 256; width > 0; width /= 2) {
    for (std::size_t i = 0; i < width; ++i) {
      level[i] = combine(level[2 * i], level[(2 * i) + 1]);
    }
  }
  const std::uint64_t expected = combine(combine(7, level.front()), level.back());
  for (int round = 0; round < 30; ++round) {
    const auto term = [](std::uint64_t i) { return i; };
    ASSERT_EQ(heddle::parallel_reduce(0U, 100000UL, std::uint64_t{7}, term, combine), expected);
  }
}

/// Collects numbers in order, one to a piece. It is move-only, and can be made to throw.
class Collector {
 public:
  enum class Fault : std::uint8_t { none, take, run, split, join };

  Collector(int begin, int end, Fault fault, std::atomic<int>& alive)
      : next_(begin),
        end_(end),
        fault_(fault),
        alive_(&alive),
        tracked_(std::make_unique<Tracked>(alive)) {}

  std::optional<int> take() {
    fail_if(Fault::take, next_ == 150);
    return next_ < end_ ? std::optional(next_++) : std::nullopt;
  }
  void run(int number) {
    fail_if(Fault::run, number == 150);
    if (number == 0 && heddle::worker_count() > 1) {
      EXPECT_TRUE(eventually([this] { return splits_->load() > 0; }));
    }
    spin_for(3us);
    numbers.push_back(number);
  }
  std::optional<Collector> split(std::size_t thieves) {
    const int given = (end_ - next_) / static_cast<int>(thieves + 1);
    if (given == 0) {
      return std::nullopt;
    }
    ++*splits_;
    fail_if(Fault::split, true);
    end_ -= given;
    return Collector(end_, end_ + given, fault_, *alive_);
  }
  void join(const Collector& later) {
    fail_if(Fault::join, true);
    numbers.insert(numbers.end(), later.numbers.begin(), later.numbers.end());
  }

  std::vector<int> numbers;

 private:
  void fail_if(Fault fault, bool now) const {
    if (fault == fault_ && now) {
      throw std::runtime_error("faulty");
    }
  }

  int next_;
  int end_;
  Fault fault_;
  std::atomic<int>* alive_;
  std::unique_ptr<Tracked> tracked_;
  std::unique_ptr<std::atomic<int>> splits_ = std::make_unique<std::atomic<int>>(0);
};

TEST(AdaptiveTask, JoinsItsPartsInOrder) {
  std::atomic<int> alive = 0;
  for (int round = 0; round < 30; ++round) {
    Collector work(0, 300, Collector::Fault::none, alive);
    heddle::run_adaptive(work);
    std::vector<int> expected(300);
    std::iota(expected.begin(), expected.end(), 0);
    ASSERT_EQ(work.numbers, expected);
  }
  EXPECT_EQ(alive, 0);
}

TEST_F(WithHelpers, AnAdaptiveTaskMayThrowFromAnyOfItsFunctions) {
  using enum Collector::Fault;
  std::atomic<int> alive = 0;
  for (const Collector::Fault fault : {take, run, split, join}) {
    Collector work(0, 300, fault, alive);
    EXPECT_THAT([&] { heddle::run_adaptive(work); }, throws<std::runtime_error>("faulty"));
  }
  EXPECT_EQ(alive, 0);
}

}  // namespace
}  // namespace test
