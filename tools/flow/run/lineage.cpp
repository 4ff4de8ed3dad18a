#include "run/lineage.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "run/compiler.hpp"
#include "run/steps.hpp"

namespace heddle::flow {
namespace {

class Tracer {
 public:
  Tracer(const Workflow& workflow, Inputs& inputs, Lineage& lineage)
      : graph_(workflow.graph),
        inputs_(inputs),
        lineage_(lineage),
        plan_(lineage.plan),
        latest_(graph_.data.size(), none) {}

  /// A task's identity is its call's text, so it survives edits to the rest of the graph.
  void name_tasks(const std::vector<const Component*>& components) {
    std::unordered_map<const Component*, Index> routines;
    for (const Component* component : components) {
      routines.emplace(component, count_of(routines));
    }
    std::unordered_map<Digest, std::uint64_t> repeats;
    for (Index task = 0; task < graph_.calls.size(); ++task) {
      const std::string text = graph_.text_of(task);
      const Digest digest = workflow::digest_of(text);
      plan_.tasks.push_back({.identity = workflow::digest_of(repeats[digest]++, digest),
                             .routine = routines.at(graph_.calls[task].statement->component)});
      std::ranges::copy(fmt::format("{}_{}", task + 1, plain_label(text)),
                        std::back_inserter(plan_.labels.items));
      plan_.labels.close();
    }
    plan_.uses = {graph_.arguments.starts, std::vector<Plan::Use>(graph_.arguments.items.size())};
  }

  /// All its reads come before its writes.
  void trace(Index task) {
    const Component& component = *graph_.calls[task].statement->component;
    const std::span<const Index> data = graph_.arguments[task];
    const std::span uses(plan_.uses.items.data() + plan_.uses.starts[task], data.size());
    Plan::Task& own = plan_.tasks[task];
    for (std::size_t at = 0; at < data.size(); ++at) {
      uses[at].datum = graph_.data[data[at]].is_constant ? none : data[at];
      if (reads(component.parameters[at].mode)) {
        const auto& array = component.chosen->distributions[at];
        uses[at].read = value_of(data[at], array ? &array->shape : nullptr);
        own.arguments = workflow::digest_of(plan_.values[uses[at].read].identity, own.arguments);
      }
    }
    for (std::size_t at = 0; at < data.size(); ++at) {
      if (writes(component.parameters[at].mode)) {
        uses[at].written = add_value({task, data[at], component.parameters[at].kind},
                                     {.identity = workflow::digest_of(at, own.identity)}, "");
      }
    }
  }

  void find_results() {
    for (Index datum = 0; datum < graph_.data.size(); ++datum) {
      const Parameter* const parameter = graph_.data[datum].application;
      if (parameter != nullptr && writes(parameter->mode)) {
        plan_.values[lineage_.results.emplace_back(value_of(datum, nullptr))].is_result = true;
      }
    }
    std::ranges::sort(lineage_.results, [&](Index one, Index other) {
      const Graph::Datum& first = graph_.data[lineage_.sources[one].datum];
      const Graph::Datum& second = graph_.data[lineage_.sources[other].datum];
      return first.application != second.application
                 ? first.application < second.application
                 : strverscmp(first.name.c_str(), second.name.c_str()) < 0;
    });
  }

 private:
  Index add_value(Lineage::Source source, Plan::Value value, std::string text) {
    lineage_.sources.push_back(source);
    plan_.values.push_back(value);
    plan_.texts.push_back(std::move(text));
    return latest_[source.datum] = count_of(plan_.values) - 1;
  }

  Index value_of(Index number, const Shape* shape) {
    const Graph::Datum& datum = graph_.data[number];
    if (latest_[number] != none) {
      return latest_[number];
    }
    if (datum.is_constant) {
      const bool is_string = datum.name.starts_with('"');
      return add_value({none, number}, {workflow::digest_of(datum.name), 0, Plan::Origin::input},
                       is_string ? datum.name.substr(1, datum.name.size() - 2) : datum.name);
    }
    auto [text, identity] = inputs_.take(datum, shape);
    return add_value({none, number, datum.application->kind}, {identity, 0, Plan::Origin::input},
                     std::move(text));
  }

  const Graph& graph_;
  Inputs& inputs_;
  Lineage& lineage_;
  Plan& plan_;
  std::vector<Index> latest_;  // By datum, its value.
};

}  // namespace

Lineage::Lineage(const Workflow& workflow, Inputs& inputs) {
  Tracer tracer(workflow, inputs, *this);
  tracer.name_tasks(workflow.components());
  for (const Index node : workflow.order->nodes) {
    if (workflow.graph.nodes[node] == Graph::Node::task) {
      tracer.trace(workflow.graph.subjects[node]);
    }
  }
  tracer.find_results();
  add_steps(workflow, plan);
}

}  // namespace heddle::flow
