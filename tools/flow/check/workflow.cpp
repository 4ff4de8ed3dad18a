#include "check/workflow.hpp"

#include <unordered_set>

#include "check/data_flow.hpp"
#include "check/unroll.hpp"

namespace heddle::flow {

Workflow::Workflow(const Request& request) : catalog_(definitions_, request.ranks, findings_) {
  for (const std::string& definition : request.definitions) {
    definitions_.add(definition);
  }
  const fs::path home =
      request.application.has_parent_path() ? request.application.parent_path() : ".";
  findings_.attempt([&] {
    application = &catalog_.load(request.application,
                                 request.folders.empty() ? std::vector{home} : request.folders);
    graph = unroll(*application, findings_);
    order.emplace(graph, findings_);
    has_races = check_data(*application, graph, *order, request.allows_races, findings_);
  });
  std::string text = findings_.text();
  for (const std::string& name : definitions_.unused_names()) {
    text += fmt::format("heddle: warning: no file uses -D {}\n", name);
  }
  if (findings_.has_errors()) {
    const bool can_allow = has_races && !request.allows_races;
    throw Fault(
        can_allow
            ? text + "Order racing calls with events, or give --allow-races to run them in turn."
            : trimmed(text));
  }
  fmt::print(stderr, "{}", text);
}

std::vector<const Component*> Workflow::components() const {
  std::vector<const Component*> all;
  std::unordered_set<const Component*> seen;
  for (const Graph::Call& call : graph.calls) {
    if (seen.insert(call.statement->component).second) {
      all.push_back(call.statement->component);
    }
  }
  return all;
}

}  // namespace heddle::flow
