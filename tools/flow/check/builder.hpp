#pragma once

#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "check/graph.hpp"

namespace heddle::flow {

/// Adds to a graph at a cursor: the node that whatever comes next must follow.
class Builder {
 public:
  /// The branches of a `par`. They are joined by a tree, so that no node has many predecessors.
  class Fork {
   public:
    explicit Fork(Builder& builder) : builder_(builder), start_(builder.cursor_) {}

    void end_branch();
    void join();

   private:
    Builder& builder_;
    const Index start_;
    std::vector<std::vector<Index>> levels_;  // Of the tree, what is not yet joined.
  };

  Builder();

  [[nodiscard]] Index datum(std::string name);
  [[nodiscard]] Index event(std::string name);
  [[nodiscard]] Index condition(Graph::Node kind, std::span<const Index> parts);

  void compute(Graph::Origin origin, std::span<const Index> data);
  void wait(std::span<const Index> conditions);
  void notify(Index event);

  /// With its lists of predecessors and successors.
  [[nodiscard]] Graph finish() &&;

  Graph graph;

 private:
  Index add_node(Graph::Node kind, Index subject, std::span<const Index> predecessors);

  Index cursor_ = none;
  std::vector<std::pair<Index, Index>> edges_;  // From a node to one of its predecessors.
  std::unordered_map<std::string_view, Index> data_;
  std::unordered_map<std::string_view, Index> events_;
};

}  // namespace heddle::flow
