#include "language/evaluate.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace heddle::flow {
namespace {

using Whole = std::int64_t;

double as_real(const Constant& value, Spot spot) {
  if (std::holds_alternative<const std::string*>(value)) {
    spot.fail("a string cannot be computed with");
  }
  return std::holds_alternative<Whole>(value) ? static_cast<double>(std::get<Whole>(value))
                                              : std::get<double>(value);
}

/// Empty for an arithmetic operator.
template <class Number>
std::optional<Constant> compare(Operator joint, Number left, Number right) {
  switch (joint) {
    case Operator::equal:
      return Whole{left == right};
    case Operator::unequal:
      return Whole{left != right};
    case Operator::less:
      return Whole{left < right};
    case Operator::at_most:
      return Whole{left <= right};
    case Operator::greater:
      return Whole{left > right};
    case Operator::at_least:
      return Whole{left >= right};
    case Operator::least:
      return std::min(left, right);
    case Operator::most:
      return std::max(left, right);
    default:
      return std::nullopt;
  }
}

Whole compute_whole(Operator joint, Whole left, Whole right, Spot spot) {
  Whole result = 0;
  bool overflows = false;
  if (joint == Operator::plus) {
    overflows = __builtin_add_overflow(left, right, &result);
  } else if (joint == Operator::minus) {
    overflows = __builtin_sub_overflow(left, right, &result);
  } else if (joint == Operator::times) {
    overflows = __builtin_mul_overflow(left, right, &result);
  } else if (right == 0) {
    spot.fail("this divides by zero");
  } else if (overflows = left == INT64_MIN && right == -1; !overflows) {
    result = joint == Operator::over ? left / right : left % right;
  }
  if (overflows) {
    spot.fail("the result does not fit 64 bits");
  }
  return result;
}

double compute_real(Operator joint, double left, double right, Spot spot) {
  const double result = joint == Operator::plus    ? left + right
                        : joint == Operator::minus ? left - right
                        : joint == Operator::times ? left * right
                        : joint == Operator::over  ? left / right
                                                   : std::fmod(left, right);
  if (!std::isfinite(result)) {
    spot.fail(right == 0 ? "this divides by zero" : "the result is too large");
  }
  return result;
}

Constant combine(Operator joint, const Constant& left, const Constant& right, Spot spot) {
  if (std::holds_alternative<Whole>(left) && std::holds_alternative<Whole>(right)) {
    const std::optional<Constant> known =
        compare(joint, std::get<Whole>(left), std::get<Whole>(right));
    return known ? *known
                 : compute_whole(joint, std::get<Whole>(left), std::get<Whole>(right), spot);
  }
  const std::optional<Constant> known = compare(joint, as_real(left, spot), as_real(right, spot));
  return known ? *known : compute_real(joint, as_real(left, spot), as_real(right, spot), spot);
}

}  // namespace

Constant Variables::evaluate(const Expression& expression) const {
  using enum Expression::Kind;
  if (expression.kind == constant) {
    return expression.constant;
  }
  if (expression.kind == reference) {
    return look_up(expression);
  }
  if (expression.kind == chain) {
    return fold(expression);
  }
  if (expression.kind == negation) {
    return Whole{!is_true(expression.operands.front())};
  }
  const Constant operand = evaluate(expression.operands.front());
  const bool turns = expression.kind == negative || as_real(operand, expression.spot) < 0;
  return turns ? combine(Operator::times, Whole{-1}, operand, expression.spot) : operand;
}

Constant Variables::fold(const Expression& chain) const {
  if (const Operator joint = chain.operands[1].joint; joint <= Operator::both) {
    const auto holds = [&](const Expression& operand) { return is_true(operand); };
    return Whole{joint == Operator::both ? std::ranges::all_of(chain.operands, holds)
                                         : std::ranges::any_of(chain.operands, holds)};
  }
  Constant result = evaluate(chain.operands.front());
  for (const Expression& operand : std::span(chain.operands).subspan(1)) {
    result = combine(operand.joint, result, evaluate(operand), operand.spot);
  }
  return result;
}

Constant Variables::look_up(const Expression& reference) const {
  if (reference.operands.empty() && has(reference.name)) {
    return *values_[reference.name];
  }
  const auto& [name, is_assigned] = program_.names[reference.name];
  const std::string whole_name = name + indices_of(reference);
  if (const auto found = elements_.find(whole_name); found != elements_.end()) {
    return found->second;
  }
  reference.spot.fail(fmt::format(
      fmt::runtime(is_assigned ? "'{0}' has no value here; what an iteration or a section assigns "
                                 "is its own"
                               : "'{0}' is needed before any task runs, and is never assigned; "
                                 "assign it, or give -D {1}=value"),
      whole_name, name));
}

std::int64_t Variables::whole_number(const Expression& expression) const {
  const Constant value = evaluate(expression);
  if (!std::holds_alternative<Whole>(value)) {
    expression.spot.fail(fmt::format("expected a whole number, and not {}", shown(text_of(value))));
  }
  return std::get<Whole>(value);
}

bool Variables::is_true(const Expression& expression) const {
  return as_real(evaluate(expression), expression.spot) != 0;
}

std::string Variables::indices_of(const Expression& reference) const {
  std::string text;
  for (const Expression& index : reference.operands) {
    text.append("[").append(fmt::format_int(whole_number(index)).c_str()).append("]");
  }
  return text;
}

void Variables::set(Index name, Constant value) {
  earlier_.emplace_back(name, std::exchange(values_[name], value));
}

void Variables::assign(const Expression& target, Constant value) {
  if (target.operands.empty()) {
    set(target.name, value);
  } else {
    elements_[program_.names[target.name].text + indices_of(target)] = value;
  }
}

void Variables::rewind(std::size_t mark) {
  for (; earlier_.size() > mark; earlier_.pop_back()) {
    values_[earlier_.back().first] = earlier_.back().second;
  }
}

std::string text_of(const Constant& constant) {
  if (const auto* const text = std::get_if<const std::string*>(&constant)) {
    return '"' + **text + '"';
  }
  if (std::holds_alternative<Whole>(constant)) {
    return fmt::to_string(std::get<Whole>(constant));
  }
  const std::string digits = fmt::to_string(std::get<double>(constant));
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

}  // namespace heddle::flow
