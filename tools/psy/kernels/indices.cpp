#include "kernels/indices.hpp"

#include <charconv>

#include "fortran/text.hpp"

namespace heddle::psy {
namespace {

using Origin = Index::Origin;

constexpr long farthest = 1 << 20;
constexpr int deepest_constant = 16;
/// A variable that grows so often is taken to grow without end.
constexpr int most_changes = 16;

Index tidied(Index index) {
  if (!index.is_bounded || index.least < -farthest || index.most > farthest) {
    return {.origin = index.origin, .map = index.map, .is_bounded = false};
  }
  return index;
}

Index either(const Index& a, const Index& b) {
  if (a.origin == Origin::nothing_yet || b.origin == Origin::nothing_yet) {
    return a.origin == Origin::nothing_yet ? b : a;
  }
  if (a.origin != b.origin || a.map != b.map) {
    return Index::unknown();
  }
  return tidied({a.origin, a.map, std::min(a.least, b.least), std::max(a.most, b.most),
                 a.is_bounded && b.is_bounded});
}

/// `plain` has the origin zero.
Index shifted(const Index& index, const Index& plain) {
  return tidied({index.origin, index.map, index.least + plain.least, index.most + plain.most,
                 index.is_bounded && plain.is_bounded});
}

Index product(const Index& a, const Index& b) {
  if (a.origin != Origin::zero || b.origin != Origin::zero) {
    return Index::unknown();
  }
  const auto [least, most] =
      std::minmax({a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most});
  return tidied({Origin::zero, 0, least, most, a.is_bounded && b.is_bounded});
}

Index sum(const Index& a, const Index& b) {
  if (a.origin != Origin::zero && b.origin != Origin::zero) {
    return Index::unknown();
  }
  return b.origin == Origin::zero ? shifted(a, b) : shifted(b, a);
}

Index of_literal(const Expression& literal) {
  long value = 0;
  const bool is_integer = literal.word == "IntLiteralConstant";
  if (!is_integer ||
      std::from_chars(literal.text.begin(), literal.text.end(), value).ec != std::errc()) {
    return Index::unknown();
  }
  return tidied({.origin = Origin::zero, .least = value, .most = value});
}

}  // namespace

Word dummy_for(const Scope& procedure, const Expression& call, std::size_t argument) {
  if (const Word keyword = call.arguments()[argument].keyword; !keyword.empty()) {
    return keyword;
  }
  return argument < procedure.dummies.size() ? procedure.dummies[argument] : "";
}

Indices::Indices(const Scope& procedure, std::map<Word, Index> arguments, Modules& modules)
    : scope_(procedure), modules_(modules), values_(std::move(arguments)) {
  for (const auto& [name, variable] : procedure.variables) {
    const bool is_automatic = variable.attributes.empty() && !variable.initial;
    if (!variable.is("Parameter")) {
      values_.try_emplace(name, is_automatic ? Index() : Index::unknown());
    }
  }
  for (const Statement& statement : procedure.statements) {
    for (const Expression& part : statement.parts) {
      part.for_each([this](const Expression& each) { forget_passed(each); });
    }
  }
  forget_loose_counters();
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (const Statement& statement : procedure.statements) {
      has_grown |= include(statement);
    }
  }
}

/// Outside its loops a counter may be past their bounds. Those of `do concurrent` and of an implied
/// loop are not followed at all.
void Indices::forget_loose_counters() {
  std::set<Word> counters;
  std::set<Word> loose;
  std::vector<const Statement*> open_loops;
  for (const Statement& statement : scope_.statements) {
    std::erase_if(open_loops,
                  [&](const Statement* loop) { return loop->depth >= statement.depth; });
    for (const Expression& part :
         std::span(statement.parts).subspan(statement.is_counted_loop ? 1 : 0)) {
      part.for_each([&](const Expression& each) {
        const auto counts_it = [&](const Statement* loop) {
          return loop->parts[0].word == each.word;
        };
        if (each.is_name() && std::ranges::none_of(open_loops, counts_it)) {
          loose.insert(each.word);
        }
        if (each.word.ends_with("ImpliedDo")) {
          std::ranges::for_each(each.operands,
                                [&](const Expression& item) { counters.insert(item.word); });
        }
      });
      if (statement.kind == "NonLabelDoStmt" && !statement.is_counted_loop) {
        counters.insert(part.word);
      }
    }
    if (statement.is_counted_loop) {
      counters.insert(statement.parts[0].word);
      open_loops.push_back(&statement);
    }
  }
  for (const Word counter : counters) {
    if (loose.contains(counter) && !scope_.has_dummy(counter)) {
      include(counter, Index::unknown());
    }
  }
}

void Indices::forget_passed(const Expression& call) {
  const Word name = call.applied_name();
  const auto meaning = name.empty() ? std::nullopt : modules_.look_up(scope_, name).meaning;
  if (!meaning || meaning->procedure == nullptr) {
    return;
  }
  const Scope& callee = *meaning->procedure;
  for (std::size_t at = 0; at < call.arguments().size(); ++at) {
    const auto dummy = callee.variables.find(dummy_for(callee, call, at));
    if (dummy == callee.variables.end() || !(dummy->second.is_input || dummy->second.is("Value"))) {
      include(call.arguments()[at].root(), Index::unknown());
    }
  }
}

bool Indices::include(Word name, Index more) {
  const auto known = values_.find(name);
  if (known == values_.end() || either(known->second, more) == known->second) {
    return false;
  }
  more.is_bounded &= ++changes_[name] < most_changes;
  known->second = either(known->second, more);
  return true;
}

bool Indices::include(const Statement& statement) {
  const std::span<const Expression> parts = statement.parts;
  if (statement.is_counted_loop) {
    return include(parts[0].word, of_any(parts.subspan(1, 2), scope_, 0));
  }
  return statement.kind == "AssignmentStmt" && include(parts[0].root(), of(parts[1]));
}

Index Indices::of(const Expression& expression, const Scope& scope, int depth) const {
  switch (expression.kind) {
    case Expression::Kind::name:
      return of_name(expression.word, scope, depth);
    case Expression::Kind::literal:
      return of_literal(expression);
    case Expression::Kind::range:
      return of_any(std::span(expression.operands).first(2), scope, depth);
    case Expression::Kind::list:
      return of_any(expression.operands, scope, depth);
    case Expression::Kind::operation:
      return of_operation(expression, scope, depth);
    case Expression::Kind::component:
      return Index::unknown();
    case Expression::Kind::application:
      break;
  }
  const Word name = expression.applied_name();
  const auto arguments = expression.arguments();
  if (name.empty() || arguments.empty()) {
    return Index::unknown();
  }
  if (modules_.look_up(scope, name).meaning) {
    return of_name(name, scope, depth);
  }
  if (is_one_of(name, {"min", "max"})) {
    return of_any(arguments, scope, depth);
  }
  const std::size_t chosen = name == "merge" ? 2 : 1;
  const bool passes_values = is_one_of(name, {"merge", "reshape"}) && arguments.size() > chosen &&
                             arguments[chosen - 1].keyword.empty();
  return passes_values ? of_any(arguments.first(chosen), scope, depth) : Index::unknown();
}

Index Indices::of_name(Word name, const Scope& scope, int depth) const {
  if (const auto known = values_.find(name); &scope == &scope_ && known != values_.end()) {
    return known->second;
  }
  const std::optional<Meaning> meaning = modules_.look_up(scope, name).meaning;
  const Variable* constant = meaning ? meaning->variable : nullptr;
  if (constant == nullptr || !constant->is("Parameter") || !constant->initial ||
      depth == deepest_constant) {
    return Index::unknown();
  }
  return of(*constant->initial, *meaning->owner, depth + 1);
}

Index Indices::of_any(std::span<const Expression> all, const Scope& scope, int depth) const {
  Index any;
  for (const Expression& each : all) {
    any = either(any, of(each, scope, depth));
  }
  return any;
}

Index Indices::of_operation(const Expression& operation, const Scope& scope, int depth) const {
  if (!is_one_of(operation.word, {"Expr::Parentheses", "Expr::UnaryPlus", "Expr::Negate",
                                  "Expr::Add", "Expr::Subtract", "Expr::Multiply"})) {
    return Index::unknown();
  }
  constexpr Index minus_one{.origin = Origin::zero, .least = -1, .most = -1};
  const Index first = of(operation.operands.front(), scope, depth);
  const Index last =
      operation.operands.size() > 1 ? of(operation.operands[1], scope, depth) : first;
  if (first.origin == Origin::nothing_yet || last.origin == Origin::nothing_yet) {
    return {};
  }
  if (operation.operands.size() == 1) {
    return operation.word == "Expr::Negate" ? product(first, minus_one) : first;
  }
  if (operation.word == "Expr::Multiply") {
    return product(first, last);
  }
  if (operation.word == "Expr::Add") {
    return sum(first, last);
  }
  return last.origin == Origin::zero ? sum(first, product(last, minus_one)) : Index::unknown();
}

}  // namespace heddle::psy
