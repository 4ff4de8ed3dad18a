// Heddle alone: how its cost grows, how much memory it takes, and what it burns when idle.
#include <sys/resource.h>

#include <ctime>
#include <heddle/heddle.hpp>
#include <numeric>
#include <span>
#include <thread>

#include "harness.hpp"

namespace {

using namespace std::chrono_literals;

void increment(long& counter) { ++counter; }

/// Nanoseconds a task. A priority keeps the scope a graph, so that every dependence is computed.
double cost_in_graph(std::size_t count, auto create) {
  const double seconds = bench::seconds_of([&] {
    heddle::scope tasks;
    tasks.spawn(heddle::options{.priority = 1}, [] {});
    for (std::size_t i = 0; i < count; ++i) {
      create(tasks, i);
    }
  });
  return 1e9 * seconds / static_cast<double>(count);
}

double cost_on_counters(std::size_t count, std::size_t regions) {
  std::vector<long> counters(regions);
  const double ns = cost_in_graph(count, [&](heddle::scope& tasks, std::size_t i) {
    tasks.spawn(increment, heddle::inout(counters[i * 7919 % regions]));
  });
  const auto total = static_cast<std::size_t>(std::reduce(counters.begin(), counters.end()));
  bench::require(total == count, "the counters");
  return ns;
}

/// Each of 2 x 2 elements, in one matrix.
double cost_on_tiles(std::size_t count, std::size_t side) {
  std::vector<long> matrix(4 * side * side);
  const double ns = cost_in_graph(count, [&](heddle::scope& tasks, std::size_t i) {
    long* corner = &matrix[(i % side * 2) + (i / side % side * 4 * side)];
    tasks.spawn([](heddle::tile<long> t) { ++t(1, 1); },
                heddle::inout(heddle::tile(corner, 2, 2, 2 * side)));
  });
  const auto total = static_cast<std::size_t>(std::reduce(matrix.begin(), matrix.end()));
  bench::require(total == count, "the tiles");
  return ns;
}

double cost_with_readers(std::size_t count, std::size_t readers) {
  long version = 0;
  long written = 0;
  return cost_in_graph(count, [&](heddle::scope& tasks, std::size_t i) {
    if (i % (readers + 1) == 0) {
      tasks.spawn(increment, heddle::inout(version));
      ++written;
    } else {
      const auto check = [written](const long& seen) { bench::require(seen == written, "a read"); };
      tasks.spawn(check, heddle::in(version));
    }
  });
}

void growth(const bench::Arguments& /*none*/) {
  constexpr std::size_t count = 200000;
  const auto report_steps = [](const std::string& name, const std::vector<std::size_t>& sizes,
                               auto cost) {
    // The sizes take turns, so that the machine's changing speed affects them alike.
    std::map<std::size_t, std::vector<double>> costs;
    for (int repeat = 0; repeat < 9; ++repeat) {
      for (const std::size_t size : sizes) {
        costs[size].push_back(cost(size));
      }
    }
    for (const auto& [size, values] : costs) {
      bench::report(name + ":" + std::to_string(size), bench::median(values));
    }
  };
  report_steps("tasks", {10000, 100000, 1000000}, [](auto n) { return cost_on_counters(n, 100); });
  report_steps("regions", {1000, 10000, 100000}, [](auto n) { return cost_on_counters(count, n); });
  report_steps("tiles", {32, 100, 316}, [](auto n) { return cost_on_tiles(count, n); });
  report_steps("readers", {1000, 10000, 100000},
               [](auto n) { return cost_with_readers(count, n); });
}

/// Argument: "free", or "blocked" to put every task behind one that takes two seconds.
void memory(const bench::Arguments& arguments) {
  constexpr long count = 100'000'000;
  std::vector<long> counters(1000);
  heddle::scope tasks;
  if (arguments.at(0) == "blocked") {
    // The priority keeps the scope a graph, which takes the most memory.
    const auto block = [](std::span<long> /*all*/) { std::this_thread::sleep_for(2s); };
    tasks.spawn(heddle::options{.priority = 1}, block, heddle::inout(std::span(counters)));
  }
  for (long i = 0; i < count; ++i) {
    tasks.spawn(increment, heddle::inout(counters[i % 1000]));
  }
  tasks.wait();
  bench::require(counters == std::vector<long>(1000, count / 1000), "the counters");
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  bench::report("mb", static_cast<double>(usage.ru_maxrss) / 1024);
}

double percent_of_a_core(auto action) {
  const std::clock_t start = std::clock();
  const double seconds = bench::seconds_of(action);
  return 100.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / seconds;
}

void idle(const bench::Arguments& /*none*/) {
  long counter = 0;
  heddle::scope tasks;
  const auto trickle = [&] {
    for (int i = 0; i < 50; ++i) {
      tasks.spawn(increment, heddle::inout(counter));
      std::this_thread::sleep_for(20ms);
    }
    tasks.wait();
  };
  bench::report("trickle", percent_of_a_core(trickle));
  bench::report("idle", percent_of_a_core([] { std::this_thread::sleep_for(1s); }));
  bench::require(counter == 50, "the counter");
}

}  // namespace

int main(int argc, char** argv) {
  return bench::dispatch({{"growth", growth}, {"memory", memory}, {"idle", idle}}, argc, argv);
}
