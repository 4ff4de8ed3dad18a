// A graph as it is written.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "language/text.hpp"
#include "workflow/plan.hpp"

namespace heddle::flow {

using workflow::count_of;
using workflow::Index;
using workflow::Lists;
using workflow::none;

struct Component;

/// What is known as the graph unrolls. A string belongs to its Program.
using Constant = std::variant<std::int64_t, double, const std::string*>;

enum class Operator : std::uint8_t {
  either,
  both,
  equal,
  unequal,
  less,
  at_most,
  greater,
  at_least,
  plus,
  minus,
  times,
  over,
  remainder,
  least,
  most,
};

struct Expression {
  enum class Kind : std::uint8_t {
    constant,
    reference,  // Its operands are its indices.
    chain,      // Each operand but the first has the operator that joins it to what came before.
    negative,
    negation,
    magnitude,
  };

  Kind kind = Kind::constant;
  Operator joint = Operator::plus;
  Index name = none;
  Spot spot{};
  Constant constant{};
  std::vector<Expression> operands{};
};

struct Statement;
using Block = std::vector<Statement>;

struct Statement {
  enum class Kind : std::uint8_t {
    assignment,  // The target and the value.
    compute,     // The arguments.
    wait,        // The condition.
    notify,      // The events.
    sections,
    par,     // The iterator and both bounds. Each further range is a loop inside.
    seq,     // Likewise.
    choice,  // The condition, and one block or two.
  };

  Kind kind = Kind::compute;
  Spot spot{};
  std::vector<Expression> expressions{};
  std::vector<Block> blocks{};
  std::string callee{};
  const Component* component = nullptr;  // Null if the call is faulty.
};

struct Program {
  struct Name {
    std::string text;
    bool is_assigned = false;  // Otherwise it is data, or an event.
  };

  Index number_of(const std::string& name);

  Block body;
  std::vector<Name> names;
  std::unordered_map<std::string, Index> numbers;
  std::deque<std::string> strings;
};

}  // namespace heddle::flow
