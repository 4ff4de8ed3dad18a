#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "check/order.hpp"

namespace heddle::flow {

/// Answers exactly whether one task ends before another starts, in every run. README.md says how.
class Precedence {
 public:
  /// Two nodes, of which the first is earlier in the order.
  struct Question {
    Index earlier;
    Index later;
    bool is_ordered = false;
  };

  /// With no `patience`, only the sweep answers what the structure does not.
  Precedence(const Graph& graph, const Order& order, std::size_t patience = 48);

  void answer(std::span<Question> questions);

 private:
  [[nodiscard]] bool is_in_structure(Index node) const { return mirrored_[node] != none; }
  [[nodiscard]] bool structure_orders(Index earlier, Index later) const;
  [[nodiscard]] bool has_choice(Index node) const;
  [[nodiscard]] std::optional<bool> search(const Question& question, bool goes_back);
  void sweep(std::span<Question* const> questions) const;

  const Graph& graph_;
  const Order& order_;
  const std::size_t patience_;
  std::vector<Index> mirrored_;  // By node: its number if every `par` ran from right to left.
  std::vector<Index> visited_;   // By node: the last search that saw it.
  Index searches_ = 0;
  std::vector<Index> frontier_;
};

}  // namespace heddle::flow
