// The checks that follow each datum through the order.
#pragma once

#include <vector>

#include "check/order.hpp"

namespace heddle::flow {

/// A call's use of a datum. One that passes it twice has one.
struct Access {
  Index call = none;
  bool reads = false;
  bool writes = false;
};

struct Race {
  Index datum = none;
  Access earlier;
  Access later;
};

/// By datum, in the order.
[[nodiscard]] Lists<Access> accesses_of(const Graph& graph, const Order& order);

/// Some for every datum that has any, and all of those between accesses that are near each other.
[[nodiscard]] std::vector<Race> find_races(const Graph& graph, const Order& order,
                                           const Lists<Access>& accesses);

/// Reports races, reads before any write, shapes that differ, and outputs that nothing writes.
/// Returns whether there are races.
bool check_data(const Component& application, const Graph& graph, const Order& order,
                bool allows_races, Findings& findings);

}  // namespace heddle::flow
