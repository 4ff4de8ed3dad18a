#include "check/graph.hpp"

namespace heddle::flow {

std::string Graph::text_of(Index call) const {
  std::string text = calls[call].statement->callee + '(';
  for (const Index datum : arguments[call]) {
    text.append(text.ends_with('(') ? "" : ", ").append(data[datum].name);
  }
  return text + ')';
}

std::string Graph::iterations_of(const Origin& origin) const {
  std::vector<std::string> parts;
  for (Index at = origin.context; at != none; at = contexts[at].outer) {
    const Context& context = contexts[at];
    parts.insert(parts.begin(), context.iterator != nullptr
                                    ? fmt::format("{} = {}", *context.iterator, context.value)
                                    : fmt::format("the call of {} at {}", context.statement->callee,
                                                  context.statement->spot.file_and_line()));
  }
  return parts.empty() ? "" : fmt::format(" with {}", fmt::join(parts, ", "));
}

std::string Graph::describe(Index call) const {
  return fmt::format("{} at {}{}", shown(text_of(call)),
                     calls[call].statement->spot.file_and_line(), iterations_of(calls[call]));
}

}  // namespace heddle::flow
