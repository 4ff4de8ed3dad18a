// Tiled algorithms as graphs for the simulator. Cholesky and GEMM are in the demos' order.
#include <fmt/format.h>

#include <algorithm>
#include <heddle/error.hpp>
#include <map>
#include <unordered_set>

#include "simulation.hpp"

namespace heddle::tool {
namespace {

constexpr std::size_t most_tasks = 1'000'000;

struct TileRef {
  std::size_t row = 0;
  std::size_t column = 0;
  std::size_t matrix = 0;
};

/// In these algorithms nothing overwrites a tile that has been read, so a task follows only the
/// last writers of its tiles.
class TiledGraph {
 public:
  TiledGraph(std::size_t size, std::size_t tile, bool is_spread)
      : tiles((size + tile - 1) / tile), size_(size), tile_(tile), is_spread_(is_spread) {}

  /// How many rows or columns that tile has.
  [[nodiscard]] double side(std::size_t index) const { return static_cast<double>(extent(index)); }

  void add(const std::string& kernel, double flops, int priority,
           std::initializer_list<TileRef> read, TileRef updated) {
    if (workload.tasks.size() == most_tasks) {
      throw error(fmt::format("that makes more than {} tasks; choose a larger --tile", most_tasks));
    }
    policy::SimulatedTask task{
        .kernel = number_of(kernel), .flops = flops, .priority = priority, .accesses = {}};
    for (const TileRef& each : read) {
      task.accesses.push_back({place(each), deps::groups::readers, detail::motion::in});
    }
    task.accesses.push_back({place(updated), deps::groups::exclusive, detail::motion::inout});
    for (const deps::Access& access : task.accesses) {
      const auto writer = last_writers_.find(access.bytes.base);
      if (writer != last_writers_.end()) {
        task.predecessors.push_back(writer->second);
      }
    }
    last_writers_[task.accesses.back().bytes.base] = workload.tasks.size();
    workload.tasks.push_back(std::move(task));
  }

  const std::size_t tiles;
  policy::Workload workload;

 private:
  [[nodiscard]] std::size_t extent(std::size_t index) const {
    return std::min(tile_, size_ - (index * tile_));
  }

  [[nodiscard]] deps::Region region_of(const TileRef& at) const {
    const std::size_t column = ((at.matrix + 1) * size_) + (at.column * tile_);
    deps::Region region{.base = ((column * size_) + (at.row * tile_)) * sizeof(double),
                        .width = extent(at.row) * sizeof(double),
                        .lines = extent(at.column),
                        .stride = size_ * sizeof(double)};
    normalise(region);
    return region;
  }

  /// In a spread, each tile is a piece with no gaps.
  deps::Region place(const TileRef& at) {
    if (!is_spread_) {
      return region_of(at);
    }
    const std::size_t number = (((at.matrix * tiles) + at.column) * tiles) + at.row;
    const std::size_t side = std::min(tile_, size_);
    const deps::Region piece{.base = (number + 1) * side * side * sizeof(double),
                             .width = extent(at.row) * extent(at.column) * sizeof(double)};
    if (pieces_.insert(number).second) {
      workload.pieces.push_back({.region = piece, .row = at.row, .column = at.column});
    }
    return piece;
  }

  std::size_t number_of(const std::string& kernel) {
    std::vector<std::string>& kernels = workload.kernels;
    if (std::ranges::count(kernels, kernel) == 0) {
      kernels.push_back(kernel);
    }
    return static_cast<std::size_t>(std::ranges::find(kernels, kernel) - kernels.begin());
  }

  std::size_t size_;
  std::size_t tile_;
  bool is_spread_;
  std::unordered_set<std::size_t> pieces_;
  std::map<std::uintptr_t, std::size_t> last_writers_;
};

void add_cholesky(TiledGraph& graph) {
  for (std::size_t k = 0; k < graph.tiles; ++k) {
    const double depth = graph.side(k);
    graph.add("potrf", depth * depth * depth / 3, 2, {}, {k, k});
    for (std::size_t i = k + 1; i < graph.tiles; ++i) {
      graph.add("trsm", graph.side(i) * depth * depth, 1, {{k, k}}, {i, k});
    }
    for (std::size_t j = k + 1; j < graph.tiles; ++j) {
      const int urgency = j == k + 1 ? 1 : 0;
      graph.add("syrk", graph.side(j) * graph.side(j) * depth, urgency, {{j, k}}, {j, j});
      for (std::size_t i = j + 1; i < graph.tiles; ++i) {
        graph.add("gemm", 2 * graph.side(i) * graph.side(j) * depth, urgency, {{i, k}, {j, k}},
                  {i, j});
      }
    }
  }
}

/// With no pivoting.
void add_lu(TiledGraph& graph) {
  for (std::size_t k = 0; k < graph.tiles; ++k) {
    const double depth = graph.side(k);
    graph.add("getrf", 2 * depth * depth * depth / 3, 2, {}, {k, k});
    for (std::size_t i = k + 1; i < graph.tiles; ++i) {
      graph.add("trsm", graph.side(i) * depth * depth, 1, {{k, k}}, {i, k});
      graph.add("trsm", graph.side(i) * depth * depth, 1, {{k, k}}, {k, i});
    }
    for (std::size_t j = k + 1; j < graph.tiles; ++j) {
      for (std::size_t i = k + 1; i < graph.tiles; ++i) {
        const int urgency = std::min(i, j) == k + 1 ? 1 : 0;
        graph.add("gemm", 2 * graph.side(i) * graph.side(j) * depth, urgency, {{i, k}, {k, j}},
                  {i, j});
      }
    }
  }
}

void add_gemm_block(TiledGraph& graph, std::size_t top, std::size_t left, std::size_t block) {
  for (std::size_t k = 0; k < graph.tiles; ++k) {
    for (std::size_t j = left; j < std::min(left + block, graph.tiles); ++j) {
      for (std::size_t i = top; i < std::min(top + block, graph.tiles); ++i) {
        const double flops = 2 * graph.side(i) * graph.side(j) * graph.side(k);
        graph.add("gemm", flops, 0, {{i, k, 1}, {k, j, 2}}, {i, j});
      }
    }
  }
}

void add_gemm(TiledGraph& graph) {
  constexpr std::size_t block = 4;
  for (std::size_t left = 0; left < graph.tiles; left += block) {
    for (std::size_t top = 0; top < graph.tiles; top += block) {
      add_gemm_block(graph, top, left, block);
    }
  }
}

}  // namespace

policy::Workload make_workload(const Simulation& wanted) {
  const std::map<std::string, void (*)(TiledGraph&)> algorithms{
      {"cholesky", add_cholesky}, {"lu", add_lu}, {"gemm", add_gemm}};
  TiledGraph graph(static_cast<std::size_t>(wanted.size), static_cast<std::size_t>(wanted.tile),
                   wanted.is_spread);
  algorithms.at(wanted.workload)(graph);
  return std::move(graph.workload);
}

}  // namespace heddle::tool
