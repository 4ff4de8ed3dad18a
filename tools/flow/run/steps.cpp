#include "run/steps.hpp"

#include <algorithm>
#include <queue>
#include <ranges>
#include <utility>

namespace heddle::flow {
namespace {

constexpr std::size_t tasks_in_a_round = 256;

/// By node, the tasks on the longest path through it. As a priority, that favours the critical
/// path. Among equal paths the text's order holds, so data is used up before more is made.
std::vector<int> longest_paths(const Graph& graph, const Order& order) {
  const auto measure = [&](auto nodes, const Lists<Index>& neighbours) {
    std::vector<int> lengths(graph.nodes.size());
    for (const Index node : nodes) {
      for (const Index neighbour : neighbours[node]) {
        const int own = graph.nodes[neighbour] == Graph::Node::task ? 1 : 0;
        lengths[node] = std::max(lengths[node], lengths[neighbour] + own);
      }
    }
    return lengths;
  };
  std::vector<int> lengths = measure(std::span(order.nodes), graph.predecessors);
  std::ranges::transform(lengths, measure(std::views::reverse(order.nodes), graph.successors),
                         lengths.begin(), std::plus{});
  return lengths;
}

/// The engine sees only some thousands of tasks ahead, so in the text's order one long branch would
/// hide the others. This is the order of a run on many ranks, in which all tasks take as long.
std::vector<Index> interleaved(const Graph& graph, const std::vector<int>& priorities) {
  std::vector<Index> needs = needs_of(graph);
  std::vector<Index> nodes{0};
  std::priority_queue<std::pair<int, Index>, std::vector<std::pair<int, Index>>, std::greater<>>
      ready;
  for (std::size_t next = 0; next < nodes.size(); ++next) {
    for (const Index later : graph.successors[nodes[next]]) {
      if (std::exchange(needs[later], std::max(needs[later], 1U) - 1) == 1) {
        graph.nodes[later] == Graph::Node::task ? ready.emplace(-priorities[later], later)
                                                : nodes.push_back(later);
      }
    }
    const bool ends_round = next + 1 == nodes.size();
    for (std::size_t taken = 0; ends_round && taken < tasks_in_a_round && !ready.empty(); ++taken) {
      nodes.push_back(ready.top().second);
      ready.pop();
    }
  }
  return nodes;
}

}  // namespace

void add_steps(const Workflow& workflow, workflow::Plan& plan) {
  const Graph& graph = workflow.graph;
  const std::vector<int> priorities = longest_paths(graph, *workflow.order);
  // Racing calls get their results from one order, which must be the engine's too.
  const std::vector<Index> nodes =
      workflow.has_races ? workflow.order->nodes : interleaved(graph, priorities);
  std::vector<Index> steps(graph.nodes.size(), none);
  for (Index step = 0; step < nodes.size(); ++step) {
    steps[nodes[step]] = step;
  }
  for (const Index node : nodes) {
    const Index task = graph.nodes[node] == Graph::Node::task ? graph.subjects[node] : none;
    for (const Index earlier : graph.predecessors[node]) {
      if (steps[earlier] != none) {
        plan.predecessors.items.push_back(steps[earlier]);
      }
    }
    plan.predecessors.close();
    const bool has_choice = plan.predecessors[plan.steps.size()].size() > 1;
    plan.steps.push_back({task, graph.nodes[node] == Graph::Node::any && has_choice});
    if (task != none) {
      plan.tasks[task].priority = priorities[node];
    }
  }
}

}  // namespace heddle::flow
