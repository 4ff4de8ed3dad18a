#include "check/builder.hpp"

#include <algorithm>
#include <ranges>

namespace heddle::flow {
namespace {

constexpr std::size_t widest_join = 8;

}  // namespace

void Builder::Fork::end_branch() {
  Index end = std::exchange(builder_.cursor_, start_);
  for (std::size_t level = 0; end != start_; ++level) {
    levels_.resize(std::max(levels_.size(), level + 1));
    levels_[level].push_back(end);
    end = levels_[level].size() < widest_join
              ? start_
              : builder_.add_node(Graph::Node::join, none, std::exchange(levels_[level], {}));
  }
}

void Builder::Fork::join() {
  Index end = none;
  for (std::vector<Index>& level : levels_) {
    if (end != none) {
      level.push_back(end);
    }
    if (!level.empty()) {
      end = level.size() == 1 ? level.front() : builder_.add_node(Graph::Node::join, none, level);
    }
  }
  builder_.cursor_ = end != none ? end : start_;
}

Builder::Builder() { cursor_ = add_node(Graph::Node::join, none, {}); }

Index Builder::add_node(Graph::Node kind, Index subject, std::span<const Index> predecessors) {
  const Index node = count_of(graph.nodes);
  graph.nodes.push_back(kind);
  graph.subjects.push_back(subject);
  for (const Index earlier : predecessors) {
    edges_.emplace_back(node, earlier);
  }
  return node;
}

Index Builder::datum(std::string name) {
  if (const auto found = data_.find(name); found != data_.end()) {
    return found->second;
  }
  const Index number = count_of(graph.data);
  data_.emplace(graph.data.emplace_back(Graph::Datum{std::move(name)}).name, number);
  return number;
}

Index Builder::event(std::string name) {
  if (const auto found = events_.find(name); found != events_.end()) {
    return found->second;
  }
  const Index number = count_of(graph.events);
  const Index node = add_node(Graph::Node::any, number, {});
  events_.emplace(graph.events.emplace_back(Graph::Event{std::move(name), node}).name, number);
  return number;
}

Index Builder::condition(Graph::Node kind, std::span<const Index> parts) {
  return add_node(kind, none, parts);
}

void Builder::compute(Graph::Origin origin, std::span<const Index> data) {
  cursor_ = add_node(Graph::Node::task, count_of(graph.calls), {&cursor_, 1});
  graph.calls.push_back({origin, cursor_});
  graph.arguments.items.insert(graph.arguments.items.end(), data.begin(), data.end());
  graph.arguments.close();
}

void Builder::wait(std::span<const Index> conditions) {
  cursor_ = add_node(Graph::Node::wait, none, {&cursor_, 1});
  for (const Index condition : conditions) {
    edges_.emplace_back(cursor_, condition);
  }
}

void Builder::notify(Index event) { edges_.emplace_back(graph.events[event].node, cursor_); }

Graph Builder::finish() && {
  data_ = {};
  events_ = {};
  graph.predecessors = grouped(edges_, graph.nodes.size());
  for (auto& [later, earlier] : edges_) {
    std::swap(later, earlier);
  }
  graph.successors = grouped(edges_, graph.nodes.size());
  return std::move(graph);
}

}  // namespace heddle::flow
