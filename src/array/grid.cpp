#include "array/grid.hpp"

#include <algorithm>
#include <heddle/cluster.hpp>
#include <heddle/error.hpp>
#include <numeric>
#include <optional>

#include "array/mpi.hpp"
#include "array/text.hpp"

namespace heddle::arrays {
namespace {

constinit std::optional<MPI_Comm> narrowed_world;

[[noreturn]] void refuse_shape(const integers& wanted, int size) {
  std::string shape;
  for (const std::int64_t extent : wanted) {
    shape += (shape.empty() ? "" : " x ") + (extent == node_grid::any ? "any" : text_of(extent));
  }
  throw error("a grid of the shape {" + shape + "} cannot be made of " + counted(size, "rank"));
}

std::vector<int> complete_shape(const integers& wanted, int size) {
  std::vector<int> shape;
  int left = size;
  for (const std::int64_t extent : wanted) {
    if (extent < 0 || (extent > 0 && left % extent != 0)) {
      refuse_shape(wanted, size);
    }
    shape.push_back(static_cast<int>(extent));
    left /= std::max(shape.back(), 1);
  }
  if (shape.empty() || (left != 1 && std::ranges::count(shape, node_grid::any) == 0)) {
    refuse_shape(wanted, size);
  }
  if (std::ranges::count(shape, node_grid::any) > 0) {
    const Turn turn;
    check(MPI_Dims_create(size, static_cast<int>(shape.size()), shape.data()), "choose a shape");
  }
  return shape;
}

node_grid grid_of_all(MPI_Comm communicator, const integers& shape) {
  const Turn turn;
  const std::shared_ptr<Context> context = Context::of(communicator);
  std::vector<int> ranks(static_cast<std::size_t>(context->size()));
  std::iota(ranks.begin(), ranks.end(), 0);
  return Grid::make(context, complete_shape(shape, context->size()), std::move(ranks));
}

}  // namespace

node_grid Grid::make(std::shared_ptr<Context> context, std::vector<int> shape,
                     std::vector<int> ranks) {
  Grid grid{.context = std::move(context), .shape = std::move(shape), .ranks = std::move(ranks)};
  int stride = grid.size();
  for (const int extent : grid.shape) {
    stride /= extent;
    grid.strides.push_back(stride);
  }
  grid.nodes.assign(static_cast<std::size_t>(grid.context->size()), -1);
  for (int node = 0; node < grid.size(); ++node) {
    int& place = grid.nodes[static_cast<std::size_t>(grid.rank_of(node))];
    if (place >= 0) {
      throw error("a grid cannot have the same node as its " + text_of(place) + " and its " +
                  text_of(node));
    }
    place = node;
  }
  grid.own_node = grid.node_of(grid.context->rank());
  return node_grid(std::make_shared<const Grid>(std::move(grid)));
}

node_grid Grid::alone() { return make(std::make_shared<Context>(), {1}, {0}); }

MPI_Comm Grid::communicator() const {
  if (known_communicator == MPI_COMM_NULL) {
    known_communicator = context->group(ranks);
  }
  return known_communicator;
}

void set_world(MPI_Comm ranks) noexcept { narrowed_world = ranks; }

std::size_t checked_dimension(int dimension, std::size_t count, const char* what) {
  if (dimension < 0 || std::cmp_greater_equal(dimension, count)) {
    throw error(std::string(what) + " has " + counted(count, "dimension") +
                ", counted from 0, so it has no dimension " + text_of(dimension));
  }
  return static_cast<std::size_t>(dimension);
}

}  // namespace heddle::arrays

namespace heddle {

using arrays::Grid;

node_grid::node_grid(std::shared_ptr<const Grid> grid) noexcept : grid_(std::move(grid)) {}

node_grid::node_grid(MPI_Comm communicator, const integers& shape)
    : node_grid(arrays::grid_of_all(communicator, shape)) {}

node_grid node_grid::world(const integers& shape) {
  if (node_count() > 1) {
    throw error(
        "node_grid::world() needs every rank to run main, and after use_cluster() only rank 0 "
        "does");
  }
  arrays::start_mpi();
  return node_grid(arrays::narrowed_world.value_or(MPI_COMM_WORLD), shape);
}

node_grid node_grid::subset(const box& coordinates) const {
  const auto is_inside = [](interval range, int extent) {
    return range.begin >= 0 && range.size() > 0 && range.end <= extent;
  };
  if (!std::ranges::equal(coordinates, shape(), is_inside)) {
    throw error("a grid of " + arrays::joined(shape(), " x ") + " nodes has no subset " +
                arrays::joined(coordinates, " x "));
  }
  std::vector<int> extents;
  std::vector<int> nodes{0};
  for (std::size_t d = 0; d < coordinates.size(); ++d) {
    extents.push_back(static_cast<int>(coordinates[d].size()));
    for (const int outer : std::exchange(nodes, {})) {
      for (auto at = static_cast<int>(coordinates[d].begin); at < coordinates[d].end; ++at) {
        nodes.push_back(outer + (at * grid_->strides[d]));
      }
    }
  }
  return Grid::make(grid_->context, std::move(extents), select(nodes).grid_->ranks);
}

node_grid node_grid::select(const std::vector<int>& nodes) const {
  if (nodes.empty()) {
    throw error("a grid needs at least one node");
  }
  std::vector<int> ranks;
  for (const int each : nodes) {
    if (each < 0 || each >= size()) {
      throw error("a grid of " + arrays::counted(size(), "node") + " has no node " +
                  arrays::text_of(each));
    }
    ranks.push_back(grid_->rank_of(each));
  }
  return Grid::make(grid_->context, {static_cast<int>(nodes.size())}, std::move(ranks));
}

node_grid node_grid::along(int dimension) const {
  const std::size_t d = arrays::checked_dimension(dimension, shape().size(), "the grid");
  // A rank that is outside the grid is outside its first line too.
  const int first = is_member() ? node() - (coordinate(dimension) * grid_->strides[d]) : 0;
  std::vector<int> nodes(static_cast<std::size_t>(shape()[d]));
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    nodes[at] = first + (static_cast<int>(at) * grid_->strides[d]);
  }
  return select(nodes);
}

node_grid node_grid::reshaped(const integers& shape) const {
  return Grid::make(grid_->context, arrays::complete_shape(shape, size()), grid_->ranks);
}

int node_grid::size() const noexcept { return grid_->size(); }

std::span<const int> node_grid::shape() const noexcept { return grid_->shape; }

int node_grid::node() const noexcept { return grid_->own_node; }

int node_grid::coordinate(int dimension) const {
  const std::size_t d = arrays::checked_dimension(dimension, shape().size(), "the grid");
  return is_member() ? grid_->coordinate(node(), d) : -1;
}

MPI_Comm node_grid::communicator() const {
  const arrays::Turn turn;
  return is_member() ? grid_->communicator() : MPI_COMM_NULL;
}

}  // namespace heddle
