// Tasks over ranks. Without a launcher, the Cholesky factorisation runs in one process.
#include <ctime>
#include <heddle/heddle.hpp>
#include <thread>

#include "cluster/cholesky.hpp"
#include "support/openblas.hpp"

namespace {

using bench::Arguments;
using heddle::in;
using heddle::inout;

const heddle::task potrf{"potrf", heddle::cpu(demo::potrf)};
const heddle::task trsm{"trsm", heddle::cpu(demo::trsm)};
const heddle::task syrk{"syrk", heddle::cpu(demo::syrk)};
const heddle::task gemm{"gemm", heddle::cpu(demo::gemm)};
const heddle::task nothing{"nothing", heddle::cpu([](const auto&... /*unused*/) {})};
const heddle::task read_cpu_time{"read CPU time", heddle::cpu([](double& seconds) {
                                   seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
                                 })};

/// As in the demo.
void factorise(demo::Tile a, long side) {
  const auto tile = [&](long i, long j) { return demo::tile_of(a, i, j, side); };
  heddle::scope tasks;
  for (long k = 0; k < a.rows; k += side) {
    tasks.spawn({.priority = 2}, potrf, inout(tile(k, k)), k);
    for (long i = k + side; i < a.rows; i += side) {
      tasks.spawn({.priority = 1}, trsm, in(tile(k, k)), inout(tile(i, k)));
    }
    for (long j = k + side; j < a.rows; j += side) {
      const heddle::options urgency{.priority = j == k + side ? 1 : 0};
      tasks.spawn(urgency, syrk, in(tile(j, k)), inout(tile(j, j)));
      for (long i = j + side; i < a.rows; i += side) {
        tasks.spawn(urgency, gemm, in(tile(i, k)), in(tile(j, k)), inout(tile(i, j)));
      }
    }
  }
  tasks.wait();
}

void cholesky(const Arguments& words) {
  bench::CholeskyProblem problem(true);
  problem.measure([&] {
    return bench::seconds_of([&] { factorise(problem.matrix(), std::stol(words.at(0))); });
  });
}

/// With "data", each reads a number of its own, which must be sent.
void empty_tasks(const Arguments& words) {
  const std::vector<double> numbers(words.empty() ? 500'000 : 100'000);
  const double seconds = bench::best_of(3, [&] {
    return bench::seconds_of([&] {
      heddle::scope tasks;
      for (const double& number : numbers) {
        words.empty() ? tasks.spawn({.node = 1}, nothing)
                      : tasks.spawn({.node = 1}, nothing, in(number));
      }
    });
  });
  bench::require(heddle::cluster_statistics().remote_tasks == 3 * numbers.size(), "the count");
  bench::report("per_second", static_cast<double>(numbers.size()) / seconds);
}

/// A tile of that side goes to rank 1 and comes back. A second argument is its matrix's order.
void bandwidth(const Arguments& words) {
  const long side = std::stol(words.at(0));
  const long order = words.size() > 1 ? std::stol(words[1]) : side;
  std::vector<double> values(static_cast<std::size_t>(side * order), 1);
  const demo::Tile tile(values.data(), side, side, order);
  const double seconds = bench::best_of(20, [&] {
    return bench::seconds_of([&] {
      heddle::scope tasks;
      tasks.spawn({.node = 1}, nothing, inout(tile));
    });
  });
  const heddle::cluster_totals totals = heddle::cluster_statistics();
  bench::report(
      "gb_per_second",
      1e-9 * static_cast<double>(totals.bytes_from_node_0 + totals.bytes_to_node_0) / 20 / seconds);
}

void idle(const Arguments& /*words*/) {
  const auto cpu_time_of = [](int node) {
    double seconds = 0;
    heddle::scope tasks;
    tasks.spawn({.node = node}, read_cpu_time, heddle::out(seconds));
    tasks.wait();
    return seconds;
  };
  const std::array before{cpu_time_of(0), cpu_time_of(1)};
  const double seconds =
      bench::seconds_of([] { std::this_thread::sleep_for(std::chrono::seconds(2)); });
  bench::report("rank_0", (cpu_time_of(0) - before[0]) / seconds);
  bench::report("rank_1", (cpu_time_of(1) - before[1]) / seconds);
}

}  // namespace

int main(int argc, char** argv) {
  demo::prepare_openblas(argv);
  heddle::use_cluster();
  return bench::dispatch(
      {{"cholesky", cholesky}, {"empty", empty_tasks}, {"bandwidth", bandwidth}, {"idle", idle}},
      argc, argv);
}
