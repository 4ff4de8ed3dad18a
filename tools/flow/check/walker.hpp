#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "language/component.hpp"
#include "language/evaluate.hpp"

namespace heddle::flow {

/// The application, or one call of a graph component.
struct Frame {
  Frame(const Component& its_component, std::string its_prefix)
      : component(its_component), variables(*component.graph), prefix(std::move(its_prefix)) {}

  /// Whether it stands for a datum, and not for a control value.
  [[nodiscard]] bool is_datum(const Expression& argument) const;
  [[nodiscard]] const std::string& name_of(const Expression& reference) const {
    return component.graph->names[reference.name].text;
  }

  /// What a graph component's parameter stands for.
  struct Binding {
    std::string datum;
    const Parameter* application = nullptr;
  };

  const Component& component;
  Variables variables;
  std::string prefix;  // Of its own data and events.
  std::vector<Binding> bindings;
};

/// Follows a graph's control: its assignments, choices, loops, and calls of other graphs.
class Walker {
 public:
  virtual ~Walker() = default;

  /// Throws std::length_error, with a whole message, if the graph is past a limit.
  void walk(const Component& application);

 protected:
  using Branches = std::function<void(const std::function<void()>& end_branch)>;

  // Each of these may throw Fault.
  virtual void visit(const Statement& simple, const Frame& frame) = 0;
  virtual void fork(const Branches& branches) = 0;
  virtual void bind(const Statement& call, const Frame& caller, Frame& callee) = 0;
  /// Those two bracket each iteration, and each call of a graph.
  virtual void enter(const Statement& statement, const std::string* iterator,
                     std::int64_t value) = 0;
  virtual void leave() = 0;
  /// That statement is then skipped for good.
  virtual void fail(const Fault& fault) = 0;

 private:
  void run(const Block& block, Frame& frame);
  void run(const Statement& statement, Frame& frame);
  void run_alone(const Block& block, Frame& frame);
  void run_loop(const Statement& loop, Frame& frame, const std::function<void()>& end_iteration);
  void call_graph(const Statement& call, const Frame& caller);
  void count(const Statement& statement, std::uint64_t steps, std::uint64_t ahead = 0);

  std::unordered_set<const Statement*> broken_;
  std::uint64_t steps_ = 0;
  std::uint64_t tasks_ = 0;
  std::uint64_t mentions_ = 0;
  std::uint64_t graph_calls_ = 0;
  int depth_ = 0;
};

}  // namespace heddle::flow
