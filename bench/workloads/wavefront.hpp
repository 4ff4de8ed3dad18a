// A tiny task for each cell of a grid, which needs the cells above it and to its left.
#pragma once

#include <cstdint>
#include <vector>

#include "flow.hpp"
#include "harness.hpp"

namespace bench {

template <class Flow>
class Wavefront {
 public:
  static constexpr std::size_t side = 256;

  Wavefront() {
    for (std::uint64_t& cell : cells) {
      tokens_.push_back(flow_.track(&cell, 1));
    }
  }

  double sweep() {
    std::ranges::fill(cells, 0);
    return seconds_of([this] { flow_.run([this] { create_tasks(); }); });
  }

  std::vector<std::uint64_t> cells = std::vector<std::uint64_t>(pitch * pitch);

 private:
  static constexpr std::size_t pitch = side + 1;  // Row 0 and column 0 stay zero.

  void create_tasks() {
    const auto combine = [](std::uint64_t* cell, const std::uint64_t* up,
                            const std::uint64_t* left) {
      const std::uint64_t mixed = (*up + (3 * *left) + 1) * 0x9e3779b97f4a7c15U;
      *cell = mixed ^ (mixed >> 29U);
    };
    for (std::size_t i = 1; i <= side; ++i) {
      for (std::size_t j = 1; j <= side; ++j) {
        const std::size_t at = (i * pitch) + j;
        flow_.task(combine, tokens_[at], tokens_[at - pitch], tokens_[at - 1]);
      }
    }
  }

  Flow flow_;
  std::vector<TokenOf<Flow, std::uint64_t>> tokens_;
};

template <class Flow>
void wavefront(const Arguments& /*none*/) {
  Wavefront<SerialFlow> serial;
  serial.sweep();
  Wavefront<Flow> grid;
  const double seconds = best_of(5, [&] {
    const double once = grid.sweep();
    require(grid.cells == serial.cells, "the wavefront's grid");
    return once;
  });
  report("ns", 1e9 * seconds / (grid.side * grid.side));
}

}  // namespace bench
