// An application, unrolled.
#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "language/component.hpp"

namespace heddle::flow {

struct Graph {
  enum class Node : std::uint8_t {
    // The structure: a series-parallel graph, numbered from left to right.
    task,
    join,
    wait,  // Its first predecessor is in the structure, and the others are its condition.
    // Conditions.
    all,
    any,  // An event too, whose predecessors notify it.
  };

  /// The iterations that something is in, as a list from the innermost out.
  struct Context {
    Index outer = none;
    const Statement* statement = nullptr;  // A loop, or the call of a graph component.
    const std::string* iterator = nullptr;
    std::int64_t value = 0;
  };

  struct Origin {
    const Statement* statement = nullptr;
    Index context = none;
  };

  struct Call : Origin {
    Index node = none;
  };

  struct Datum {
    std::string name;                        // A constant's is its text.
    const Parameter* type = nullptr;         // The first that it has met.
    const Parameter* application = nullptr;  // That it is, or is an element of.
    bool is_constant = false;
    bool is_doubtful = false;  // A faulty call may have written it.
  };

  struct Event {
    std::string name;
    Index node = none;
    Origin first_wait{};
  };

  [[nodiscard]] std::span<const Parameter> parameters_of(Index call) const {
    return calls[call].statement->component->parameters;
  }
  /// As in "scale(tile[2], 0.5)".
  [[nodiscard]] std::string text_of(Index call) const;
  /// As in " with k = 0, i = 2". Empty outside any loop.
  [[nodiscard]] std::string iterations_of(const Origin& origin) const;
  /// Both, with its file and line between them.
  [[nodiscard]] std::string describe(Index call) const;

  std::vector<Node> nodes;
  std::vector<Index> subjects;  // By node: its call, its event, or none.
  Lists<Index> predecessors;
  Lists<Index> successors;

  std::vector<Call> calls;
  Lists<Index> arguments;  // By call, their data.
  std::deque<Datum> data;
  std::deque<Event> events;
  std::vector<Context> contexts;
};

/// Groups the second of each pair by the first, in order.
template <class T>
[[nodiscard]] Lists<T> grouped(const std::vector<std::pair<Index, T>>& pairs, std::size_t groups) {
  Lists<T> lists{std::vector<Index>(groups + 2), std::vector<T>(pairs.size())};
  for (const auto& [group, item] : pairs) {
    ++lists.starts[group + 2];
  }
  for (std::size_t at = 1; at < lists.starts.size(); ++at) {
    lists.starts[at] += lists.starts[at - 1];
  }
  for (const auto& [group, item] : pairs) {
    lists.items[lists.starts[group + 1]++] = item;
  }
  lists.starts.pop_back();
  return lists;
}

}  // namespace heddle::flow
