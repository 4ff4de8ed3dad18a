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
  void add(Way way, int node, interval elements) {
    if (elements.size() == 0) {
      return;
    }
    std::vector<interval>& list = lists_[{way, node}];
    if (!list.empty() && list.back().end == elements.begin) {
      list.back().end = elements.end;
    } else {
      list.push_back(elements);
    }
  }

 private:
  friend class ListedExchange;

  std::map<std::pair<Way, int>, std::vector<interval>> lists_;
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
