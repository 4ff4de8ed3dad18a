// METG(75%), after Task Bench: the least wall time x threads / tasks at which the threads still
// spend 75% of their time computing. Each step has `width` tasks, which read cells of the last.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "flow.hpp"
#include "harness.hpp"
#include "kernels.hpp"

namespace bench {

inline constexpr std::size_t graph_width = 8;
inline constexpr std::size_t graph_steps = 125;

struct GraphTask {
  std::size_t step;
  std::size_t column;
  std::vector<std::size_t> inputs;  // Columns of the step before; one to three.
};

inline std::vector<std::size_t> inputs_of(const std::string& pattern, std::size_t step,
                                          std::size_t column, std::mt19937& random) {
  if (pattern == "tree") {
    return {column / 2};
  }
  if (pattern == "fft") {
    return {column, column ^ (std::size_t{1} << (step % 3))};
  }
  std::vector<std::size_t> columns(graph_width);
  std::iota(columns.begin(), columns.end(), 0);
  if (pattern == "random") {
    std::ranges::shuffle(columns, random);
    columns.resize(3);
  } else {
    require(pattern == "stencil", "the pattern must be stencil, fft, tree or random");
    std::erase_if(columns,
                  [&](std::size_t other) { return other + 1 < column || other > column + 1; });
  }
  return columns;
}

inline std::vector<GraphTask> make_graph(const std::string& pattern) {
  std::mt19937 random(1);
  std::vector<GraphTask> graph;
  for (std::size_t step = 0; step < graph_steps; ++step) {
    const std::size_t width = pattern == "tree" && step < 3 ? std::size_t{1} << step : graph_width;
    for (std::size_t column = 0; column < width; ++column) {
      graph.push_back({step, column, inputs_of(pattern, step, column, random)});
    }
  }
  return graph;
}

template <class Flow>
class GraphRun {
 public:
  explicit GraphRun(const std::vector<GraphTask>& graph) : graph_(graph) {
    for (Cell& cell : cells_) {
      tokens_.push_back(flow_.track(&cell.value, 1));
    }
  }

  double run(long rounds) {
    std::uint64_t seed = 0;
    for (Cell& cell : cells_) {
      cell.value = ++seed;
    }
    return seconds_of([&] { flow_.run([&] { create_tasks(rounds); }); });
  }

  [[nodiscard]] std::uint64_t checksum() const {
    std::uint64_t sum = 0;
    for (const Cell& cell : cells_) {
      sum = churn(sum + cell.value, 1);
    }
    return sum;
  }

 private:
  struct alignas(64) Cell {
    std::uint64_t value;
  };

  void create_tasks(long rounds) {
    const auto body = [rounds](std::uint64_t* out, const auto*... in) {
      std::uint64_t mixed = 1;
      ((mixed = (3 * mixed) + *in), ...);
      *out = churn(mixed, rounds);
    };
    for (const GraphTask& task : graph_) {
      const auto& out = tokens_[((task.step + 1) % 2 * graph_width) + task.column];
      const auto* row = &tokens_[task.step % 2 * graph_width];
      const std::vector<std::size_t>& in = task.inputs;
      if (in.size() == 1) {
        flow_.task(body, out, row[in[0]]);
      } else if (in.size() == 2) {
        flow_.task(body, out, row[in[0]], row[in[1]]);
      } else {
        flow_.task(body, out, row[in[0]], row[in[1]], row[in[2]]);
      }
    }
  }

  std::array<Cell, 2 * graph_width> cells_{};  // Two rows, used in turn.
  const std::vector<GraphTask>& graph_;
  Flow flow_;
  std::vector<TokenOf<Flow, std::uint64_t>> tokens_;
};

/// Raises the grain until the efficiency passes 75%, and interpolates. Gives up at about 60 µs.
template <class Flow>
void metg(const Arguments& arguments) {
  const std::vector<GraphTask> graph = make_graph(arguments.at(0));
  GraphRun<SerialFlow> serial(graph);
  GraphRun<Flow> parallel(graph);

  double last_ns = 0;
  double last_efficiency = 0;
  for (long rounds = 32; rounds < 50000; rounds = rounds * 5 / 4) {
    const double work = best_of(5, [&] { return serial.run(rounds); });
    const double seconds = best_of(5, [&] {
      const double once = parallel.run(rounds);
      require(parallel.checksum() == serial.checksum(), "the graph's cells");
      return once;
    });
    const double ns = 1e9 * seconds * threads() / static_cast<double>(graph.size());
    const double efficiency = work / (seconds * threads());
    if (efficiency >= 0.75) {
      const double part = (0.75 - last_efficiency) / (efficiency - last_efficiency);
      report("ns", last_ns + (part * (ns - last_ns)));
      return;
    }
    last_ns = ns;
    last_efficiency = efficiency;
  }
  report("ns", std::numeric_limits<double>::infinity());
}

}  // namespace bench
