// Function tasks. Each gets a wrapper that creates the task, and its calls go to that.
#pragma once

#include <deque>

#include "ompss/clauses.hpp"
#include "ompss/context.hpp"

namespace heddle::directives::ompss {

class FunctionTasks {
 public:
  explicit FunctionTasks(Context& context) : context_(context) {}

  /// The function whose declaration follows, or null.
  [[nodiscard]] const Node* function_after(const Directive& directive) const;

  /// Each of these reports faults. Without `is_task`, the function only implements another.
  void add(const Node& declaration, Clauses clauses, bool is_task);
  void redirect_calls(Faults& faults);
  void write_wrappers(Faults& faults);

  struct Function {
    const Node* declaration;
    Clauses clauses;
    std::vector<const Function*> alternatives{};
    std::vector<const Node*> calls{};
    bool has_exact_calls =
        false;  // Such as `Base::f()`, which pass over a virtual one's overrides.
  };

 private:
  [[nodiscard]] Function* task_named_by(const Node& name) const;
  void redirect(const Node& name, Function& task);
  void extend_using(const Node& declaration) const;
  void link_alternative(const Function& alternative);

  Context& context_;
  std::deque<Function> functions_;
  ByEntity<Function*> tasks_;
};

}  // namespace heddle::directives::ompss
