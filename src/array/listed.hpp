// Exchanges for data with no regular layout, such as a mesh's.
#pragma once

#include <heddle/array/node_grid.hpp>
#include <heddle/array/transfer.hpp>
#include <map>
#include <vector>

#include "array/exchange.hpp"

namespace heddle::arrays {

/// The ranges of its storage that a node sends to each node and gets from each, itself included.
/// The two ends of a message list the same elements in the same order.
class RunLists {
 public:
  RunLists() = default;
  /// For storage in lines of so many elements.
  explicit RunLists(std::int64_t pitch) : pitch_(pitch) {}

  void add(Way way, int node, interval elements, interval lines = {0, 1}) {
    if (elements.size() == 0 || lines.size() == 0) {
      return;
    }
    std::vector<Block>& list = lists_[{way, node}];
    if (pitch_ == 0 && !list.empty() && list.back().elements.end == elements.begin) {
      list.back().elements.end = elements.end;
    } else {
      list.push_back({elements, lines});
    }
  }

 private:
  friend class ListedExchange;

  struct Block {
    interval elements;
    interval lines;
  };

  std::int64_t pitch_ = 0;  // Zero for one line.
  std::map<std::pair<Way, int>, std::vector<Block>> lists_;
};

class HEDDLE_API ListedExchange {
 public:
  ListedExchange(const node_grid& nodes, const RunLists& runs, std::size_t element_size, Bytes from,
                 Bytes to);

  /// Collective. Again, only after it has ended.
  [[nodiscard]] transfer start() const;

 private:
  bool has_mpi_;
  std::shared_ptr<Exchange> exchange_;
};

}  // namespace heddle::arrays
