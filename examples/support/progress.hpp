// What a grid demo says, and which of its ranks says it.
#pragma once

#include <chrono>
#include <cstdio>
#include <heddle/grid/staggered_grid.hpp>

namespace demo {

inline bool is_first_rank() { return heddle::grid::staggered_grid({.nx = 1, .ny = 1}).rank() == 0; }

/// Says on standard error how far a long run is, every few seconds.
class Progress {
 public:
  Progress(const char* unit, bool prints) : unit_(unit), prints_(prints) {}

  void report(int done, int total) {
    if (prints_ && Clock::now() > next_) {
      std::fprintf(stderr, "%s %d of %d\n", unit_, done, total);
      next_ = Clock::now() + pause;
    }
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds pause{2};

  const char* unit_;
  bool prints_;
  Clock::time_point next_ = Clock::now() + pause;
};

}  // namespace demo
