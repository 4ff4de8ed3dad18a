#include "check/unroll.hpp"

#include <heddle/detail/flow.h>

#include <algorithm>
#include <utility>

#include "check/builder.hpp"
#include "check/walker.hpp"

namespace heddle::flow {
namespace {

class Measurer final : public Walker {
  void visit(const Statement& /*simple*/, const Frame& /*frame*/) override {}
  void fork(const Branches& branches) override {
    branches([] {});
  }
  void bind(const Statement& /*call*/, const Frame& /*caller*/, Frame& /*callee*/) override {}
  void enter(const Statement& /*statement*/, const std::string* /*iterator*/,
             std::int64_t /*value*/) override {}
  void leave() override {}
  void fail(const Fault& /*fault*/) override {}
};

void check_constant(const Constant& value, const Parameter& parameter, const Statement& call,
                    Spot spot) {
  const auto* const whole = std::get_if<std::int64_t>(&value);
  const auto* const text = std::get_if<const std::string*>(&value);
  const bool suits = parameter.kind == Kind::integer
                         ? whole != nullptr && std::in_range<int>(*whole)
                     : parameter.kind == Kind::string
                         ? text != nullptr && (*text)->size() < HEDDLE_FLOW_STRING_BYTES
                         : parameter.kind == Kind::real && text == nullptr;
  if (!suits || parameter.is_collection || writes(parameter.mode)) {
    spot.fail(fmt::format("'{}' of '{}' has the type {}, and cannot be {}", parameter.name,
                          call.callee, parameter.type, shown(text_of(value))));
  }
}

/// `wanted` is what it is passed for.
Frame::Binding binding_of(const Expression& reference, const Frame& frame,
                          const Parameter* wanted) {
  const std::string indices = frame.variables.indices_of(reference);
  if (reference.name >= frame.bindings.size()) {
    return {frame.prefix + frame.name_of(reference) + indices};
  }
  const Parameter& own = frame.component.parameters[reference.name];
  const bool wants_collection = wanted != nullptr && wanted->is_collection;
  if (own.is_collection ? indices.empty() && !wants_collection
                        : !indices.empty() || wants_collection) {
    reference.spot.fail(fmt::format(
        fmt::runtime(own.is_collection
                         ? "'{}' is a collection, so it needs an index"
                         : "'{}' is no collection; its <param> needs collection=\"yes\""),
        own.name));
  }
  if (wanted != nullptr && wanted->type != own.type) {
    reference.spot.fail(fmt::format("'{}' has the type {}, but '{}' at {} has the type {}",
                                    own.name, own.type, wanted->name, wanted->spot.file_and_line(),
                                    wanted->type));
  }
  if (wanted != nullptr && writes(wanted->mode) && !writes(own.mode) && !frame.prefix.empty()) {
    reference.spot.fail(
        fmt::format("'{}' is only an input of this graph, so it cannot be written", own.name));
  }
  return {frame.bindings[reference.name].datum + indices,
          frame.bindings[reference.name].application};
}

class Unroller final : public Walker {
 public:
  explicit Unroller(Findings& findings) : findings_(findings) {}

  Builder builder;

 private:
  /// It goes into the graph only when something there needs it.
  struct OpenContext {
    Graph::Context context;
    Index number = none;
  };

  void visit(const Statement& simple, const Frame& frame) override {
    if (simple.kind == Statement::Kind::compute) {
      compute(simple, frame);
    } else if (simple.kind == Statement::Kind::wait) {
      std::vector<Index> conditions;
      add_conditions(simple.expressions, Operator::both, {&simple, frame}, conditions);
      builder.wait(conditions);
    } else {
      for (const Expression& event : simple.expressions) {
        builder.notify(event_of(event, frame));
      }
    }
  }

  void fork(const Branches& branches) override {
    Builder::Fork fork(builder);
    branches([&] { fork.end_branch(); });
    fork.join();
  }

  void bind(const Statement& call, const Frame& caller, Frame& callee) override {
    for (std::size_t at = 0; at < call.expressions.size(); ++at) {
      const Expression& argument = call.expressions[at];
      const Parameter& parameter = call.component->parameters[at];
      if (caller.is_datum(argument)) {
        callee.bindings.push_back(binding_of(argument, caller, &parameter));
      } else {
        check_constant(caller.variables.evaluate(argument), parameter, call, argument.spot);
        callee.bindings.emplace_back();
      }
    }
  }

  void enter(const Statement& statement, const std::string* iterator, std::int64_t value) override {
    open_.push_back({{none, &statement, iterator, value}});
  }
  void leave() override { open_.pop_back(); }

  void fail(const Fault& fault) override {
    findings_.add(
        Fault(fault.what() + in_brackets(builder.graph.iterations_of({nullptr, context()}))));
  }

  static std::string in_brackets(const std::string& iterations) {
    return iterations.empty() ? "" : " (" + iterations.substr(1) + ")";
  }

  Index context() {
    Index outer = none;
    for (auto& [context, number] : open_) {
      if (number == none) {
        context.outer = outer;
        number = count_of(builder.graph.contexts);
        builder.graph.contexts.push_back(context);
      }
      outer = number;
    }
    return outer;
  }

  Index event_of(const Expression& reference, const Frame& frame) {
    return builder.event(frame.prefix + frame.name_of(reference) +
                         frame.variables.indices_of(reference));
  }

  struct Wait {
    const Statement* statement;
    const Frame& frame;
  };

  /// Adds the nodes of conditions that are all joined in one way.
  void add_conditions(const std::vector<Expression>& parts, Operator joint, Wait wait,
                      std::vector<Index>& out) {
    for (const Expression& part : parts) {
      if (part.kind == Expression::Kind::reference) {
        Graph::Event& event = builder.graph.events[event_of(part, wait.frame)];
        if (event.first_wait.statement == nullptr) {
          event.first_wait = {wait.statement, context()};
        }
        out.push_back(event.node);
      } else if (const Operator inner = part.operands[1].joint; inner == joint) {
        add_conditions(part.operands, joint, wait, out);
      } else {
        std::vector<Index> nodes;
        add_conditions(part.operands, inner, wait, nodes);
        out.push_back(builder.condition(
            inner == Operator::both ? Graph::Node::all : Graph::Node::any, nodes));
      }
    }
  }

  Index datum_of(const Expression& reference, const Frame& frame, const Parameter* wanted) {
    auto [name, application] = binding_of(reference, frame, wanted);
    const Index number = builder.datum(std::move(name));
    builder.graph.data[number].application = application;
    return number;
  }

  void meet(Graph::Datum& datum, const Parameter& parameter, Spot spot) {
    datum.type = datum.type != nullptr ? datum.type : &parameter;
    if (datum.type->type != parameter.type) {
      findings_.error(spot, "type", [&] {
        return fmt::format("'{}' has the type {}, from '{}' at {}, but '{}' at {} has the type {}",
                           datum.name, datum.type->type, datum.type->name,
                           datum.type->spot.file_and_line(), parameter.name,
                           parameter.spot.file_and_line(), parameter.type);
      });
    }
  }

  /// A faulty call stays in the walk, so that what it would have written causes no more faults.
  void compute(const Statement& call, const Frame& frame) {
    if (call.component != nullptr && (faulty_.empty() || !faulty_.contains(&call))) {
      try {
        add_call(call, frame);
        return;
      } catch (const Fault& fault) {
        faulty_.insert(&call);
        fail(fault);
      }
    }
    doubt_arguments(call, frame);
  }

  void add_call(const Statement& call, const Frame& frame) {
    std::vector<Index> data;
    std::vector<Index> written;
    for (const Parameter& parameter : call.component->parameters) {
      const Expression& argument = call.expressions[data.size()];
      if (!frame.is_datum(argument)) {
        const Constant value = frame.variables.evaluate(argument);
        check_constant(value, parameter, call, argument.spot);
        builder.graph.data[data.emplace_back(builder.datum(text_of(value)))].is_constant = true;
        continue;
      }
      Graph::Datum& datum =
          builder.graph.data[data.emplace_back(datum_of(argument, frame, &parameter))];
      meet(datum, parameter, argument.spot);
      if (writes(parameter.mode) && std::ranges::count(written, data.back()) > 0) {
        argument.spot.fail(fmt::format("this call would write '{}' twice", datum.name));
      }
      if (writes(parameter.mode)) {
        written.push_back(data.back());
      }
    }
    builder.compute({&call, context()}, data);
  }

  void doubt_arguments(const Statement& call, const Frame& frame) {
    for (const Expression& argument : call.expressions) {
      if (frame.is_datum(argument)) {
        builder.graph.data[datum_of(argument, frame, nullptr)].is_doubtful = true;
      }
    }
  }

  Findings& findings_;
  std::vector<OpenContext> open_;
  std::unordered_set<const Statement*> faulty_;
};

}  // namespace

Graph unroll(const Component& application, Findings& findings) try {
  Measurer().walk(application);
  Unroller unroller(findings);
  for (const Parameter& parameter : application.parameters) {  // Also those that no call uses.
    if (!parameter.is_collection) {
      unroller.builder.graph.data[unroller.builder.datum(parameter.name)].application = &parameter;
    }
  }
  unroller.walk(application);
  return std::move(unroller.builder).finish();
} catch (const std::length_error& fault) {
  throw Fault(fault.what());
}

}  // namespace heddle::flow
