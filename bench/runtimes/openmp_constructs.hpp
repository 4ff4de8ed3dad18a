// The workloads that only OpenMP has: they time its own constructs.
#pragma once

#include <omp.h>

#include <array>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "workloads/all.hpp"

namespace bench {

/// The squares of the next row that queens attack, as bits.
struct Board {
  static constexpr int side = 11;
  static constexpr unsigned whole_row = (1U << side) - 1;

  unsigned down = 0;
  unsigned left = 0;
  unsigned right = 0;
};

/// A task for each queen placed.
inline long count_solutions(Board board) {
  if (board.down == Board::whole_row) {
    return 1;
  }
  std::array<long, Board::side> counts{};
  long* count = counts.data();
  for (unsigned safe = Board::whole_row & ~(board.down | board.left | board.right); safe != 0;
       safe &= safe - 1, ++count) {
    const unsigned queen = safe & -safe;
    const Board next{board.down | queen, (board.left | queen) << 1U, (board.right | queen) >> 1U};
#pragma omp task firstprivate(next, count)
    *count = count_solutions(next);
  }
#pragma omp taskwait
  return std::reduce(counts.data(), count);
}

inline void queens(const Arguments& /*none*/) {
  const auto solve = [] {
#pragma omp parallel
#pragma omp single
    require(count_solutions({}) == 2680, "the number of solutions");
  };
  report("ms", 1e3 * best_of(7, [&] { return seconds_of(solve); }));
}

/// The cost of one region, one barrier, and one region with a reduction.
inline void fork_join(const Arguments& /*none*/) {
  constexpr int count = 2000;
  struct alignas(128) Counter {
    int value = 0;
  };
  std::vector<Counter> counters(threads());
  const auto time = [&](const char* name, auto constructs) {
    report(name, 1e9 / count * best_of(31, [&] { return seconds_of(constructs); }));
    for (Counter& counter : counters) {
      require(std::exchange(counter.value, 0) == 31 * count, name);
    }
  };
  Counter* own = counters.data();
  time("region", [own] {
    for (int i = 0; i < count; ++i) {
#pragma omp parallel firstprivate(own)
      ++own[omp_get_thread_num()].value;
    }
  });
  time("barrier", [own] {
#pragma omp parallel firstprivate(own)
    for (int i = 0, rank = omp_get_thread_num(); i < count; ++i) {
      ++own[rank].value;
#pragma omp barrier
    }
  });
  time("reduction", [own, size = threads()] {
    for (int i = 0; i < count; ++i) {
      int members = 0;
#pragma omp parallel firstprivate(own) reduction(+ : members)
      {
        ++own[omp_get_thread_num()].value;
        ++members;
      }
      require(members == size, "the reduction");
    }
  });
}

inline void dynamic_one(const Arguments& /*none*/) {
  time_uneven("serial", [](std::size_t count, auto body) {
    for (std::size_t i = 0; i < count; ++i) {
      body(i);
    }
  });
  time_uneven("ms", [](std::size_t count, auto body) {
#pragma omp parallel for schedule(dynamic, 1) firstprivate(body)
    for (std::size_t i = 0; i < count; ++i) {
      body(i);
    }
  });
}

/// A program's worth of parallel loops, timed whole. Arguments: their number, and the rounds of
/// churn() in each of a loop's 64 iterations.
inline void time_steps(const Arguments& arguments) {
  const long steps = std::stol(arguments.at(0));
  const long rounds = std::stol(arguments.at(1));
  struct alignas(128) Cell {
    std::uint64_t value = 1;
  };
  std::array<Cell, 64> cells;
  report("ms", 1e3 * seconds_of([&] {
                 for (long step = 0; step < steps; ++step) {
#pragma omp parallel for schedule(static)
                   for (Cell& cell : cells) {
                     cell.value = churn(cell.value, rounds);
                   }
                 }
               }));
  const std::uint64_t expected = churn(1, steps * rounds);
  require(std::ranges::count(cells, expected, &Cell::value) == std::ssize(cells), "the cells");
}

}  // namespace bench
