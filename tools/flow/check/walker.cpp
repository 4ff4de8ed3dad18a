#include "check/walker.hpp"

#include <stdexcept>

namespace heddle::flow {
namespace {

constexpr std::uint64_t most_tasks = 5'000'000;
constexpr std::uint64_t most_mentions = 50'000'000;
constexpr std::uint64_t most_steps = 100'000'000;
constexpr std::uint64_t most_graph_calls = 5'000'000;
constexpr int deepest_graph = 50;

[[noreturn]] void refuse(const Statement& statement, std::uint64_t limit, std::string_view what) {
  throw std::length_error(statement.spot.place().say(
      "error", fmt::format("the graph is too large: it may have at most {} {}", limit, what)));
}

std::uint64_t leaves_of(const std::vector<Expression>& conditions) {
  std::uint64_t count = 0;
  for (const Expression& one : conditions) {
    count += one.kind == Expression::Kind::chain ? leaves_of(one.operands) : 1;
  }
  return count;
}

}  // namespace

bool Frame::is_datum(const Expression& argument) const {
  return argument.kind == Expression::Kind::reference &&
         !component.graph->names[argument.name].is_assigned && !variables.has(argument.name);
}

void Walker::walk(const Component& application) {
  Frame frame(application, "");
  for (const Parameter& parameter : application.parameters) {
    frame.bindings.push_back({parameter.name, &parameter});
  }
  run(application.graph->body, frame);
}

void Walker::count(const Statement& statement, std::uint64_t steps, std::uint64_t ahead) {
  steps_ += steps;
  if (steps_ > most_steps || ahead > most_steps - steps_) {
    refuse(statement, most_steps, "statements and iterations, once unrolled");
  }
  if (tasks_ > most_tasks) {
    refuse(statement, most_tasks, "tasks");
  }
  if (mentions_ > most_mentions) {
    refuse(statement, most_mentions, "arguments and events in all");
  }
}

void Walker::run(const Block& block, Frame& frame) {
  for (const Statement& statement : block) {
    try {
      if (broken_.empty() || !broken_.contains(&statement)) {
        run(statement, frame);
      }
    } catch (const Fault& fault) {
      broken_.insert(&statement);
      fail(fault);
    }
    count(statement, 1);
  }
}

void Walker::run(const Statement& statement, Frame& frame) {
  using enum Statement::Kind;
  const std::vector<Expression>& parts = statement.expressions;
  if (statement.kind == assignment) {
    mentions_ += parts[0].operands.empty() ? 0U : 1U;
    frame.variables.assign(parts[0], frame.variables.evaluate(parts[1]));
  } else if (statement.kind == choice) {
    run(statement.blocks[frame.variables.is_true(parts[0]) ? 0 : 1], frame);
  } else if (statement.kind == seq) {
    run_loop(statement, frame, [] {});
  } else if (statement.kind == par) {
    fork([&](const auto& end_branch) { run_loop(statement, frame, end_branch); });
  } else if (statement.kind == sections) {
    fork([&](const auto& end_branch) {
      for (const Block& section : statement.blocks) {
        run_alone(section, frame);
        end_branch();
      }
    });
  } else if (statement.component != nullptr && statement.component->graph) {
    call_graph(statement, frame);
  } else {
    tasks_ += statement.kind == compute ? 1 : 0;
    mentions_ += statement.kind == compute ? parts.size() : leaves_of(parts);
    visit(statement, frame);
  }
}

void Walker::run_alone(const Block& block, Frame& frame) {
  const std::size_t mark = frame.variables.mark();
  run(block, frame);
  frame.variables.rewind(mark);
}

void Walker::run_loop(const Statement& loop, Frame& frame,
                      const std::function<void()>& end_iteration) {
  const std::int64_t first = frame.variables.whole_number(loop.expressions[1]);
  const std::int64_t last = frame.variables.whole_number(loop.expressions[2]);
  if (last < first) {
    return;
  }
  const std::uint64_t further =
      static_cast<std::uint64_t>(last) - static_cast<std::uint64_t>(first);
  count(loop, 0, further);
  const std::size_t mark = frame.variables.mark();
  for (std::uint64_t step = 0; step <= further; ++step) {
    const std::int64_t value = first + static_cast<std::int64_t>(step);
    frame.variables.set(loop.expressions[0].name, value);
    enter(loop, &frame.name_of(loop.expressions[0]), value);
    run(loop.blocks.front(), frame);
    leave();
    frame.variables.rewind(mark);
    end_iteration();
    count(loop, 1);
  }
}

void Walker::call_graph(const Statement& call, const Frame& caller) {
  if (depth_ == deepest_graph) {
    refuse(call, deepest_graph, "graph components inside each other");
  }
  if (++graph_calls_ > most_graph_calls) {
    refuse(call, most_graph_calls, "calls of graph components");
  }
  Frame callee(*call.component, call.callee + '#' + std::to_string(graph_calls_) + '.');
  for (Index at = 0; at < call.expressions.size(); ++at) {
    if (!caller.is_datum(call.expressions[at])) {
      callee.variables.set(at, caller.variables.evaluate(call.expressions[at]));
    }
  }
  bind(call, caller, callee);
  ++depth_;
  enter(call, nullptr, 0);
  run(call.component->graph->body, callee);
  leave();
  --depth_;
}

}  // namespace heddle::flow
