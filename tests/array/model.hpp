// Random layouts, each with a plain model of who owns what.
#pragma once

#include <array>
#include <heddle/array.hpp>
#include <numeric>
#include <optional>
#include <random>
#include <vector>

#include "support/helpers.hpp"

namespace test {

using Index = std::int64_t;
template <std::size_t N>
using Point = std::array<Index, N>;

/// Every rank draws the same numbers.
class Dice {
 public:
  explicit Dice(const heddle::node_grid& world)
      : engine_(world.broadcast(world.node() == 0 ? seed() : 0U)) {}

  Index between(Index least, Index most) {
    return std::uniform_int_distribution(least, most)(engine_);
  }
  bool one_in(Index chances) { return between(1, chances) == 1; }

  std::vector<int> shuffled(int count) {
    std::vector<int> all(static_cast<std::size_t>(count));
    std::iota(all.begin(), all.end(), 0);
    std::ranges::shuffle(all, engine_);
    return all;
  }

 private:
  std::mt19937 engine_;
};

/// One dimension of an array.
struct Side {
  std::vector<bool> is_owned;  // By this rank, for each index.
  bool is_cyclic = false;
};

template <std::size_t N>
struct Model {
  [[nodiscard]] bool owns(const Point<N>& point) const {
    for (std::size_t d = 0; d < N; ++d) {
      const std::vector<bool>& owned = sides[d].is_owned;
      if (point[d] < 0 || point[d] >= std::ssize(owned) || !owned[std::size_t(point[d])]) {
        return false;
      }
    }
    return true;
  }

  heddle::layout layout;
  std::array<Side, N> sides;
};

inline heddle::node_grid random_grid(Dice& dice, const heddle::node_grid& world, Index dimensions) {
  std::vector<int> nodes = dice.shuffled(world.size());
  nodes.resize(std::size_t(dice.one_in(3) ? dice.between(1, world.size()) : world.size()));
  heddle::integers shape;
  for (Index left = std::ssize(nodes); std::ssize(shape) < dimensions;) {
    const Index extent = std::ssize(shape) + 1 < dimensions ? dice.between(1, left) : left;
    if (left % extent == 0) {
      shape.emplace_back(extent);
      left /= extent;
    }
  }
  return world.select(nodes).reshaped(shape);
}

/// Gives the rule, and sets each index's owner.
inline heddle::distribution random_rule(Dice& dice, Index nodes, std::vector<Index>& owners) {
  const Index extent = std::ssize(owners);
  const Index even = std::max<Index>((extent + nodes - 1) / nodes, 1);
  const auto deal = [&](Index width) {
    std::ranges::generate(owners, [&, at = Index{0}]() mutable { return at++ / width % nodes; });
    return width;
  };
  switch (dice.between(0, 4)) {
    case 0:
      deal(even);
      return heddle::block();
    case 1:
      return heddle::block(deal(even + dice.between(0, 3)));
    case 2:
      return heddle::cyclic(deal(dice.between(1, 2)));
    case 3:
      return heddle::cyclic(deal(dice.between(1, even + 1)));
    default:
      heddle::integers sizes;
      for (Index node = 0, done = 0; node < nodes; done += sizes.back(), ++node) {
        sizes.emplace_back(node + 1 < nodes ? dice.between(0, extent - done) : extent - done);
        std::fill_n(owners.begin() + done, sizes.back(), node);
      }
      return heddle::gblock(sizes);
  }
}

/// It is aligned with a template that has the grid's dimensions, in any order and with any gaps.
template <std::size_t N>
Model<N> random_model(Dice& dice, const heddle::node_grid& world, const Point<N>& extents) {
  const auto grid_dimensions = static_cast<int>(dice.between(1, 3));
  const heddle::node_grid grid = random_grid(dice, world, grid_dimensions);
  const std::vector<int> tied_to =
      dice.shuffled(std::max<int>(N + (dice.one_in(3) ? 1 : 0), grid_dimensions));
  heddle::integers cells;
  std::vector<heddle::distribution> rules;
  std::vector<heddle::alignment> ties(N);
  std::array<Side, N> sides;
  for (std::size_t d = 0; d < N; ++d) {
    sides[d].is_owned.assign(std::size_t(extents[d]), grid.is_member());
  }
  for (int along = 0; along < grid_dimensions; ++along) {
    const auto d = static_cast<std::size_t>(tied_to[std::size_t(along)]);
    const bool is_tied = d < N;
    const Index offset = dice.one_in(2) ? 0 : dice.between(0, 5);
    std::vector<Index> owners(
        std::size_t(offset + (is_tied ? extents[d] : 3) + dice.between(0, 2)));
    rules.push_back(random_rule(dice, grid.shape()[std::size_t(along)], owners));
    cells.emplace_back(owners.size());
    if (is_tied) {
      ties[d] = {.dimension = along, .offset = offset};
      sides[d].is_cyclic = rules.back().kind == heddle::distribution::rule::cyclic;
      for (std::size_t at = 0; at < sides[d].is_owned.size(); ++at) {
        sides[d].is_owned[at] = owners[at + std::size_t(offset)] == grid.coordinate(along);
      }
    }
  }
  const heddle::layout spread(grid, cells, rules);
  return {spread.aligned(extents, ties), sides};
}

template <std::size_t N>
void for_each_point(const std::array<heddle::index_set, N>& sets, const auto& visit) {
  Index count = 1;
  for (const heddle::index_set& set : sets) {
    count *= set.size();
  }
  for (Index number = 0; number < count; ++number) {
    Point<N> point{};
    Index rest = number;
    for (std::size_t d = 0; d < N; rest /= sets[d].size(), ++d) {
      point[d] = sets[d][rest % sets[d].size()];
    }
    visit(point);
  }
}

/// Calls `visit(point, element)`.
template <class T, std::size_t N, heddle::order Order>
void for_each_held(heddle::distributed_array<T, N, Order>& array, const auto& visit) {
  std::array<heddle::index_set, N> held;
  for (std::size_t d = 0; d < N; ++d) {
    held[d] = array.held(static_cast<int>(d));
  }
  for_each_point(held, [&](const Point<N>& point) { visit(point, std::apply(array, point)); });
}

}  // namespace test
