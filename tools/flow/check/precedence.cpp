#include "check/precedence.hpp"

#include <algorithm>
#include <bitset>
#include <unordered_map>
#include <utility>

namespace heddle::flow {
namespace {

/// A bit for each of a sweep's sources.
using Sources = std::bitset<256>;

std::vector<Index> number_from_right_to_left(const Graph& graph) {
  std::vector<Index> numbers(graph.nodes.size(), none);
  std::vector<Index> arrived(graph.nodes.size());
  Index next = 0;
  for (std::vector<Index> stack{0}; !stack.empty();) {
    const Index node = stack.back();
    stack.pop_back();
    numbers[node] = next++;
    for (const Index later : graph.successors[node]) {
      const Graph::Node kind = graph.nodes[later];
      const std::size_t needed = kind == Graph::Node::join ? graph.predecessors[later].size() : 1;
      if (kind <= Graph::Node::wait && ++arrived[later] == needed) {
        stack.push_back(later);
      }
    }
  }
  return numbers;
}

/// For a stretch of the order, which of some sources each node cannot start without.
class Sweep {
 public:
  Sweep(const Graph& graph, const Order& order,
        const std::unordered_map<Index, std::size_t>& sources, Index first, Index last)
      : graph_(graph), order_(order), first_(first), needs_(last - first + 1, ~Sources()) {
    std::vector<std::pair<Index, std::size_t>> bits;
    bits.reserve(sources.size() + 1);
    for (const auto& [node, bit] : sources) {
      bits.emplace_back(order.positions[node] - first, bit);
    }
    std::ranges::sort(bits);
    bits.emplace_back(none, 0);
    while (refine(bits) && looks_ahead_) {
    }
  }

  [[nodiscard]] const Sources& needs_of(Index node) const {
    return needs_[order_.positions[node] - first_];
  }

 private:
  /// An `or` may have an alternative that is later in the order. That starts as needing everything,
  /// and passes are repeated until nothing shrinks.
  bool refine(const std::vector<std::pair<Index, std::size_t>>& bits) {
    bool has_changed = false;
    auto next_source = bits.begin();
    for (Index at = 0; at < needs_.size(); ++at) {
      Sources needs = from_predecessors(order_.nodes[first_ + at]);
      if (next_source->first == at) {
        needs.set(next_source++->second);
      }
      has_changed = has_changed || needs != needs_[at];
      needs_[at] = needs;
    }
    return has_changed;
  }

  Sources from_predecessors(Index node) {
    const bool needs_all = graph_.nodes[node] != Graph::Node::any;
    Sources needs = needs_all ? Sources() : ~Sources();
    bool has_passed = false;
    for (const Index earlier : graph_.predecessors[node]) {
      const Index position = order_.positions[earlier];
      if (position == none) {
        continue;
      }
      if (position > order_.positions[node]) {
        looks_ahead_ = true;
        needs_.resize(std::max<std::size_t>(needs_.size(), position - first_ + 1), ~Sources());
      }
      has_passed = has_passed || position < order_.positions[node];
      const Sources its = position >= first_ ? needs_[position - first_] : Sources();
      needs = needs_all ? needs | its : needs & its;
    }
    return has_passed ? needs : Sources();  // Or else it was taken as notified.
  }

  const Graph& graph_;
  const Order& order_;
  const Index first_;
  std::vector<Sources> needs_;
  bool looks_ahead_ = false;
};

}  // namespace

Precedence::Precedence(const Graph& graph, const Order& order, std::size_t patience)
    : graph_(graph),
      order_(order),
      patience_(patience),
      mirrored_(number_from_right_to_left(graph)),
      visited_(graph.nodes.size(), none) {}

bool Precedence::structure_orders(Index earlier, Index later) const {
  return is_in_structure(earlier) && is_in_structure(later) && earlier <= later &&
         mirrored_[earlier] <= mirrored_[later];
}

bool Precedence::has_choice(Index node) const {
  return graph_.nodes[node] == Graph::Node::any && graph_.predecessors[node].size() > 1;
}

/// Breadth first, from one end, among the nodes between the two. Empty if it gives up.
std::optional<bool> Precedence::search(const Question& question, bool goes_back) {
  const Lists<Index>& neighbours = goes_back ? graph_.predecessors : graph_.successors;
  const Index first = order_.positions[question.earlier];
  const Index last = order_.positions[question.later];
  bool has_met_choice = false;
  std::size_t steps = 0;
  ++searches_;
  frontier_.assign(1, goes_back ? question.later : question.earlier);
  for (std::size_t next = 0; next < frontier_.size(); ++next) {
    for (const Index node : neighbours[frontier_[next]]) {
      if (++steps > patience_) {
        return std::nullopt;
      }
      if (goes_back ? structure_orders(question.earlier, node)
                    : structure_orders(node, question.later)) {
        return true;
      }
      const Index position = order_.positions[node];
      if (position < first || position > last ||
          std::exchange(visited_[node], searches_) == searches_) {
        continue;
      }
      has_met_choice = has_met_choice || has_choice(node);
      if (!has_choice(node)) {
        frontier_.push_back(node);
      }
    }
  }
  return has_met_choice ? std::nullopt : std::optional(false);
}

void Precedence::answer(std::span<Question> questions) {
  std::vector<Question*> open;
  for (Question& question : questions) {
    std::optional<bool> found =
        structure_orders(question.earlier, question.later) ? true : search(question, true);
    found = found ? found : search(question, false);
    question.is_ordered = found.value_or(false);
    if (!found) {
      open.push_back(&question);
    }
  }
  std::ranges::sort(open, {}, [&](const Question* one) { return order_.positions[one->earlier]; });
  sweep(open);
}

void Precedence::sweep(std::span<Question* const> questions) const {
  while (!questions.empty()) {
    std::unordered_map<Index, std::size_t> bits;
    std::size_t count = 0;
    Index last = 0;
    for (; count < questions.size(); ++count) {
      if (bits.size() == Sources().size() && !bits.contains(questions[count]->earlier)) {
        break;
      }
      bits.emplace(questions[count]->earlier, bits.size());
      last = std::max(last, order_.positions[questions[count]->later]);
    }
    const Sweep swept(graph_, order_, bits, order_.positions[questions.front()->earlier], last);
    for (Question* question : questions.first(count)) {
      question->is_ordered = swept.needs_of(question->later)[bits.at(question->earlier)];
    }
    questions = questions.subspan(count);
  }
}

}  // namespace heddle::flow
