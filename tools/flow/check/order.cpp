#include "check/order.hpp"

#include <algorithm>
#include <queue>
#include <unordered_map>

namespace heddle::flow {
namespace {

class Sequencer {
 public:
  Sequencer(const Graph& graph, Findings& findings, Order& order)
      : graph_(graph),
        findings_(findings),
        order_(order),
        needs_(needs_of(graph)),
        steps_left_(4 * graph.nodes.size()) {}

  void run() {
    release(0);
    for (Index node = 0; node < graph_.nodes.size(); ++node) {
      while (graph_.nodes[node] == Graph::Node::wait && !order_.has(node)) {
        const Index event = find_obstacle(node);
        order_.excuses[event] = count_of(order_.nodes) + 1;
        release(event);
      }
    }
  }

  void report_silent(const Graph::Event& event, Findings::Gravity gravity) {
    const std::string_view kind = gravity == Findings::Gravity::error ? "silent" : "needless";
    findings_.add(gravity, event.first_wait.statement->spot, kind, nullptr, [&] {
      return fmt::format("the event {} is never notified, and is awaited here{}", event.name,
                         graph_.iterations_of(event.first_wait));
    });
  }

 private:
  void release(Index first) {
    needs_[first] = 0;
    for (ready_.push(first); !ready_.empty();) {
      const Index node = ready_.top();
      ready_.pop();
      order_.positions[node] = count_of(order_.nodes);
      order_.nodes.push_back(node);
      for (const Index later : graph_.successors[node]) {
        if (needs_[later] == 0) {
          continue;
        }
        order_.excuses[later] = std::max(order_.excuses[later], order_.excuses[node]);
        if (--needs_[later] == 0) {
          ready_.push(later);
        }
      }
    }
  }

  [[nodiscard]] const Graph::Event* event_at(Index node) const {
    const bool is_event = graph_.nodes[node] == Graph::Node::any && graph_.subjects[node] != none;
    return is_event ? &graph_.events[graph_.subjects[node]] : nullptr;
  }

  /// Goes back through what is blocked, to an event that nothing notifies or to a cycle. After many
  /// long cycles, it stops at the first event, and reports nothing more.
  Index find_obstacle(Index node) {
    std::vector<const Graph::Event*> path;
    std::unordered_map<Index, std::size_t> seen;  // With the path's length then.
    while (seen.emplace(node, path.size()).second) {
      const std::span<const Index> earlier = graph_.predecessors[node];
      if (const Graph::Event* const event = event_at(node)) {
        if (earlier.empty()) {
          report_silent(*event, Findings::Gravity::error);
        }
        if (earlier.empty() || steps_left_ == 0) {
          return node;
        }
        path.push_back(event);
      }
      node = *std::ranges::find_if(earlier, [&](Index one) { return !order_.has(one); });
      steps_left_ -= steps_left_ > 0 ? 1 : 0;
    }
    report_cycle(std::span(path).subspan(seen.at(node)));
    return path[seen.at(node)]->node;
  }

  void report_cycle(std::span<const Graph::Event* const> cycle) {
    constexpr std::size_t most_shown = 8;
    findings_.error(cycle.front()->first_wait.statement->spot, "cycle", [&] {
      std::string text =
          "a cycle: each of these events is notified only after the wait for the next";
      for (const Graph::Event* event : cycle.first(std::min(cycle.size(), most_shown))) {
        text += fmt::format("\n  {}, awaited at {}{}", event->name,
                            event->first_wait.statement->spot.file_and_line(),
                            graph_.iterations_of(event->first_wait));
      }
      return fmt::format("{}\n  {}{} again", text,
                         cycle.size() > most_shown ? "more, and then " : "", cycle.front()->name);
    });
  }

  const Graph& graph_;
  Findings& findings_;
  Order& order_;
  std::vector<Index> needs_;
  std::size_t steps_left_;
  std::priority_queue<Index, std::vector<Index>, std::greater<>> ready_;
};

}  // namespace

std::vector<Index> needs_of(const Graph& graph) {
  std::vector<Index> needs(graph.nodes.size());
  for (Index node = 0; node < needs.size(); ++node) {
    needs[node] = graph.nodes[node] == Graph::Node::any ? 1 : count_of(graph.predecessors[node]);
  }
  return needs;
}

Order::Order(const Graph& graph, Findings& findings)
    : positions(graph.nodes.size(), none), excuses(graph.nodes.size()) {
  Sequencer sequencer(graph, findings, *this);
  sequencer.run();
  for (const Graph::Event& event : graph.events) {  // An `or` has spared these.
    if (!has(event.node) && event.first_wait.statement != nullptr) {
      sequencer.report_silent(event, Findings::Gravity::warning);
    }
  }
}

}  // namespace heddle::flow
