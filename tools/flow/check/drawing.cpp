#include "check/drawing.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace heddle::flow {
namespace {

/// Graphviz also expands entities in a plain label.
std::string quoted_for_dot(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) {
    text += text.empty() ? "" : "\\n";
    for (const char letter : shown(line)) {
      text += letter == '"' || letter == '\\' ? "\\" : "";
      text += letter == '&' ? "&amp;" : std::string(1, letter);
    }
  }
  return '"' + text + '"';
}

class Drawing {
 public:
  Drawing(const Workflow& workflow, std::size_t most_boxes)
      : workflow_(workflow), graph_(workflow.graph), is_folded_(graph_.calls.size() > most_boxes) {
    std::set<const Statement*> statements;
    for (const Graph::Call& call : graph_.calls) {
      statements.insert(call.statement);
    }
    is_by_component_ = statements.size() > most_boxes;
    find_edges();
  }

  [[nodiscard]] std::string text() const {
    std::string dot = fmt::format(
        "digraph workflow {{\n  label={};\n  labelloc=t;\n  node [shape=box, style=rounded];\n",
        quoted_for_dot({workflow_.application->name}));
    for (std::size_t number = 0; number < boxes_.size(); ++number) {
      dot += fmt::format("  n{} [{}];\n", number, attributes_of(boxes_[number]));
    }
    for (const auto& [from, to] : edges_) {
      dot += fmt::format("  n{} -> n{};\n", from, to);
    }
    return dot + "}\n";
  }

 private:
  using Boxes = std::set<Index>;

  struct Box {
    Index first_call = none;  // None for a meeting point.
    std::size_t tasks = 0;
    bool is_choice = false;
  };

  [[nodiscard]] std::string attributes_of(const Box& box) const {
    if (box.first_call == none) {
      return box.is_choice ? "shape=diamond, style=solid, label=or" : "shape=point";
    }
    const Statement& call = *graph_.calls[box.first_call].statement;
    const int ranks = call.component->chosen->gang_size;
    std::string detail = is_by_component_ ? "" : fmt::format("line {}, ", call.spot.place().line);
    detail += is_folded_ ? fmt::format("{} x ", box.tasks) : "";
    detail += fmt::format("{} rank{}", ranks, ranks == 1 ? "" : "s");
    return "label=" +
           quoted_for_dot({is_folded_ ? call.callee : graph_.text_of(box.first_call), detail});
  }

  Index box_for(Index call) {
    const Statement* const statement = graph_.calls[call].statement;
    const void* const key = !is_folded_        ? static_cast<const void*>(&graph_.calls[call])
                            : is_by_component_ ? static_cast<const void*>(statement->component)
                                               : statement;
    const auto [entry, is_new] = numbers_.try_emplace(key, count_of(boxes_));
    if (is_new) {
      boxes_.push_back({call});
    }
    ++boxes_[entry->second].tasks;
    return entry->second;
  }

  /// Each node stands for the boxes that it directly follows.
  void find_edges() {
    std::set<Boxes> distinct;
    std::vector<const Boxes*> follows(graph_.nodes.size(), &*distinct.emplace().first);
    std::vector<std::pair<Index, Index>> boxed;  // A node, and its own box.
    for (const Index node : workflow_.order->nodes) {
      Boxes before;
      for (const Index earlier : graph_.predecessors[node]) {
        before.insert(follows[earlier]->begin(), follows[earlier]->end());
      }
      if (const Index box = box_at(node, before.size()); box != none) {
        boxed.emplace_back(node, box);
        before = {box};
      }
      follows[node] = &*distinct.insert(std::move(before)).first;
    }
    for (const auto& [node, box] : boxed) {  // Only now, since an `or` may follow later nodes.
      for (const Index earlier : graph_.predecessors[node]) {
        for (const Index from : *follows[earlier]) {
          edges_.emplace(from, box);
        }
      }
    }
  }

  /// A meeting point spares an edge from each of many tasks to each of many more.
  Index box_at(Index node, std::size_t boxes_before) {
    if (graph_.nodes[node] == Graph::Node::task) {
      return box_for(graph_.subjects[node]);
    }
    const bool is_choice =
        graph_.nodes[node] == Graph::Node::any && graph_.predecessors[node].size() > 1;
    if (is_folded_ || !(is_choice || (boxes_before > 2 && graph_.successors[node].size() > 1))) {
      return none;
    }
    boxes_.push_back({.is_choice = is_choice});
    return count_of(boxes_) - 1;
  }

  const Workflow& workflow_;
  const Graph& graph_;
  const bool is_folded_;
  bool is_by_component_ = false;
  std::vector<Box> boxes_;
  std::map<const void*, Index> numbers_;
  std::set<std::pair<Index, Index>> edges_;
};

}  // namespace

std::string draw(const Workflow& workflow, std::size_t most_boxes) {
  return Drawing(workflow, most_boxes).text();
}

}  // namespace heddle::flow
