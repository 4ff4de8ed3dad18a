// The steps of `parallel_reduce`.
//
// The range is cut into leaves, whose length depends only on the range's. A leaf is folded from
// left to right, and leaves are combined as a binary tree aligned on powers of two. Whichever way
// workers split the leaves, they compute subtrees of that one tree.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <heddle/detail/loop_axis.hpp>
#include <heddle/detail/loop_work.hpp>
#include <utility>
#include <vector>

namespace heddle::detail {

template <class T, class Index, class Map, class Op>
class reduce_steps {
 public:
  reduce_steps(loop_axis<Index> axis, const Map& map, const Op& op)
      : axis_(axis),
        leaf_length_(std::clamp<std::uint64_t>(axis.count / least_leaves, 1, longest_leaf)),
        map_(&map),
        op_(&op) {}

  [[nodiscard]] std::uint64_t leaf_count() const { return ((axis_.count - 1) / leaf_length_) + 1; }

  std::uint64_t run(step_range leaves, demand others) {
    std::uint64_t leaf = leaves.begin;
    do {
      push({.first_leaf = leaf, .leaves = 1, .value = fold_leaf(leaf)});
      ++leaf;
    } while (leaf < leaves.end && !others.unmet());
    return leaf;
  }

  [[nodiscard]] reduce_steps fresh() const { return {axis_, *map_, *op_}; }

  void join(reduce_steps later) {
    for (subtree& tree : later.trees_) {
      push(std::move(tree));
    }
  }

  /// Once every leaf is in.
  T fold_into(T total) {
    for (subtree& tree : trees_) {
      total = combine(std::move(total), std::move(tree.value));
    }
    return total;
  }

 private:
  static constexpr std::uint64_t least_leaves = 512;
  static constexpr std::uint64_t longest_leaf = 512;

  struct subtree {
    std::uint64_t first_leaf;
    std::uint64_t leaves;
    T value;
  };

  // NOLINTNEXTLINE(*-unnecessary-value-param): that depends on the operator.
  [[nodiscard]] T combine(T left, T right) const {
    return static_cast<T>(std::invoke(*op_, std::move(left), std::move(right)));
  }

  [[nodiscard]] T value_at(std::uint64_t step) const {
    return static_cast<T>(std::invoke(*map_, axis_.at(step)));
  }

  [[nodiscard]] T fold_leaf(std::uint64_t leaf) const {
    const std::uint64_t begin = leaf * leaf_length_;
    const std::uint64_t end = begin + std::min(leaf_length_, axis_.count - begin);
    T total = value_at(begin);
    for (std::uint64_t step = begin + 1; step < end; ++step) {
      total = combine(std::move(total), value_at(step));
    }
    return total;
  }

  /// Adds the subtree that follows the last one, and merges siblings.
  void push(subtree tree) {
    while (!trees_.empty() && is_left_sibling(trees_.back(), tree)) {
      subtree& left = trees_.back();
      tree.value = combine(std::move(left.value), std::move(tree.value));
      tree.first_leaf = left.first_leaf;
      tree.leaves *= 2;
      trees_.pop_back();
    }
    trees_.push_back(std::move(tree));
  }

  static bool is_left_sibling(const subtree& left, const subtree& right) {
    return left.leaves == right.leaves && (left.first_leaf & left.leaves) == 0;
  }

  loop_axis<Index> axis_;
  std::uint64_t leaf_length_;
  const Map* map_;
  const Op* op_;
  std::vector<subtree> trees_;
};

}  // namespace heddle::detail
