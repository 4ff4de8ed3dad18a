// Whole programs for jobs_test.py. The first argument chooses one.
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <heddle/heddle.hpp>
#include <iostream>
#include <map>
#include <thread>

namespace {

using namespace std::chrono_literals;

const heddle::task end_rank{"end rank", heddle::cpu([](bool by_signal) {
                              by_signal ? static_cast<void>(std::raise(SIGKILL)) : std::exit(0);
                            })};
const heddle::task add{"add", heddle::cpu([](std::span<char> bytes, char amount) {
                         std::ranges::for_each(
                             bytes, [=](char& byte) { byte = static_cast<char>(byte + amount); });
                       })};
const heddle::task sleep{"sleep", heddle::cpu([] { std::this_thread::sleep_for(10ms); })};

void end_a_rank(int node, bool by_signal) {
  heddle::scope tasks;
  tasks.spawn({.node = node}, end_rank, by_signal);
}

/// Rank 0 reads and changes every piece, and prints their sum and its greatest memory in MB.
void visit_spread() {
  const heddle::spread<char> pieces(400, 1 << 20,
                                    [](std::size_t piece) { return 1 + (piece % 2); });
  long total = 0;
  const auto visit = [](std::span<char> piece, long& sum) { sum += ++piece.back(); };
  heddle::scope tasks;
  for (int round = 0; round < 2; ++round) {
    for (std::size_t piece = 0; piece < pieces.pieces(); ++piece) {
      tasks.spawn(add, heddle::inout(pieces[piece]), char{1});
      tasks.spawn(visit, heddle::inout(pieces[piece]), heddle::inout(total));
    }
  }
  tasks.wait();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::cout << total << ' ' << usage.ru_maxrss / 1024 << '\n';
}

void move_over_2_gib() {
  std::vector<char> bytes(2'400'000'000, 1);
  heddle::scope tasks;
  tasks.spawn({.node = 1}, add, heddle::inout(std::span(bytes)), char{1});
  tasks.wait();
  std::cout << std::ranges::count(bytes, 2) << '\n';
}

void make_two_spreads() {
  const auto on_first = [](std::size_t /*piece*/) { return 0; };
  const heddle::spread<char> first(1, 800'000, on_first);
  const heddle::spread<char> second(1, 700'000, on_first);
}

void add_to_a_spread() {
  const heddle::spread<char> pieces(6, 5000);
  heddle::scope tasks;
  for (std::size_t piece = 0; piece < pieces.pieces(); ++piece) {
    tasks.spawn(add, heddle::inout(pieces[piece]), char{1});
  }
}

void sleep_on(int nodes) {
  heddle::scope tasks;
  for (int task = 0; task < 30; ++task) {
    tasks.spawn({.node = task % nodes}, sleep);
  }
}

void find_mpi() {
  sleep_on(1);
  std::ifstream maps("/proc/self/maps");
  const std::string all(std::istreambuf_iterator<char>(maps), {});
  std::cout << (all.find("libmpi") != std::string::npos ? "loaded\n" : "absent\n");
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  const std::map<std::string, void (*)()> programs{
      {"kill_a_rank", [] { end_a_rank(1, true); }},
      {"exit_on_a_rank", [] { end_a_rank(1, false); }},
      {"kill_rank_0", [] { end_a_rank(0, true); }},
      {"return_7", [] { std::exit(7); }},
      {"visit_spread", visit_spread},
      {"make_two_spreads", make_two_spreads},
      {"add_to_a_spread", add_to_a_spread},
      {"move_over_2_gib", move_over_2_gib},
      {"sleep_everywhere", [] { sleep_on(heddle::node_count()); }},
      {"sleep_on_rank_0", [] { sleep_on(1); }},
      {"find_mpi", find_mpi}};
  if (std::getenv("WITH_EXTRA_TASK") != nullptr) {
    static const heddle::task extra{"extra", heddle::cpu([] {})};
  }
  const heddle::spread<char> early(std::getenv("WITH_EARLY_SPREAD") != nullptr ? 1 : 0, 1);
  if (std::getenv("WITHOUT_CLUSTER") == nullptr) {
    heddle::use_cluster();
  }
  programs.at(argv[1])();
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
