#pragma once

#include <vector>

#include "check/graph.hpp"
#include "language/findings.hpp"

namespace heddle::flow {

/// The sequential program: the nodes in an order in which they could run, which is that of the text
/// as far as the events allow.
struct Order {
  /// Reports each wait that could never end. To go on, it takes such an event as notified.
  Order(const Graph& graph, Findings& findings);

  /// An event that nothing notifies has none, unless it was taken as notified.
  [[nodiscard]] bool has(Index node) const { return positions[node] != none; }

  std::vector<Index> nodes;
  std::vector<Index> positions;  // By node.
  /// By node, the last such event that it follows, or 0. Only nodes that agree in it can be
  /// compared.
  std::vector<Index> excuses;
};

/// By node, how many of its predecessors it needs.
[[nodiscard]] std::vector<Index> needs_of(const Graph& graph);

}  // namespace heddle::flow
