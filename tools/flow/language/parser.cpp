#include "language/parser.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "language/evaluate.hpp"

namespace heddle::flow {
namespace {

constexpr int deepest_nesting = 100;
constexpr int most_syntax_faults = 100;

enum Level : std::uint8_t { of_or, of_and, of_not, of_comparison, of_sum, of_product, of_operand };

struct Spelling {
  std::string_view word;
  Level level;
  Operator meaning;
};

constexpr std::array<Spelling, 21> spellings{{
    {"or", of_or, Operator::either},
    {"and", of_and, Operator::both},
    {"eq", of_comparison, Operator::equal},
    {"==", of_comparison, Operator::equal},
    {"neq", of_comparison, Operator::unequal},
    {"!=", of_comparison, Operator::unequal},
    {"lt", of_comparison, Operator::less},
    {"<", of_comparison, Operator::less},
    {"le", of_comparison, Operator::at_most},
    {"leq", of_comparison, Operator::at_most},
    {"<=", of_comparison, Operator::at_most},
    {"gt", of_comparison, Operator::greater},
    {">", of_comparison, Operator::greater},
    {"ge", of_comparison, Operator::at_least},
    {"geq", of_comparison, Operator::at_least},
    {">=", of_comparison, Operator::at_least},
    {"+", of_sum, Operator::plus},
    {"-", of_sum, Operator::minus},
    {"*", of_product, Operator::times},
    {"/", of_product, Operator::over},
    {"%", of_product, Operator::remainder},
}};

bool ends_block(std::string_view word) {
  return word.empty() || word == "//" || word == "endpar" || word == "enddo" || word == "else" ||
         word == "endif";
}

bool starts_or_ends_statement(std::string_view word) {
  constexpr std::array starts{"par", "seq", "if", "compute", "wait", "notify"};
  return ends_block(word) || std::ranges::find(starts, word) != starts.end();
}

bool is_keyword(std::string_view word) {
  constexpr std::array others{"do", "then", "and", "or", "not"};
  return starts_or_ends_statement(word) || std::ranges::find(others, word) != others.end();
}

void check_condition(const Expression& condition) {
  if (condition.kind == Expression::Kind::reference) {
    return;
  }
  if (condition.kind != Expression::Kind::chain || condition.operands[1].joint > Operator::both) {
    condition.spot.fail("'wait' takes events, joined by 'and' or 'or'");
  }
  std::ranges::for_each(condition.operands, check_condition);
}

Statement* first_assignment(Block& block, Index name) {
  for (Statement& statement : block) {
    if (statement.kind == Statement::Kind::assignment && statement.expressions[0].name == name &&
        statement.expressions[0].operands.empty()) {
      return &statement;
    }
    for (Block& inner : statement.blocks) {
      if (Statement* const found = first_assignment(inner, name)) {
        return found;
      }
    }
  }
  return nullptr;
}

class Parser {
 public:
  Parser(Lexer& words, Program& program) : words_(words), program_(program) {}

  Block block() {
    Block statements;
    while (!ends_block(words_.next().text)) {
      if (words_.is_at("par") || words_.is_at("seq") || words_.is_at("if")) {
        statements.push_back(statement());
      } else if (!words_.take(";")) {
        add_simple_statement(statements);
      }
    }
    return statements;
  }

  Expression expression(Level level = of_or) {
    if (level == of_operand) {
      return operand();
    }
    if (level == of_not && words_.is_at("not")) {
      return prefixed(Expression::Kind::negation, of_not);
    }
    const auto tighter = static_cast<Level>(level + 1);
    Expression first = expression(tighter);
    if (spelling_at(level) == nullptr) {
      return first;
    }
    Expression chain{.kind = Expression::Kind::chain, .spot = first.spot};
    chain.operands.push_back(std::move(first));
    while (const Spelling* const spelling = spelling_at(level)) {
      words_.take();
      chain.operands.emplace_back(expression(tighter)).joint = spelling->meaning;
    }
    return chain;
  }

  directives::Faults faults;

 private:
  /// It bounds the recursion here, and in all that reads the result.
  class Nesting {
   public:
    explicit Nesting(Parser& parser) : depth_(++parser.depth_) {
      if (depth_ > deepest_nesting) {
        parser.words_.spot().fail(fmt::format("this is nested more than {} deep", deepest_nesting));
      }
    }
    ~Nesting() { --depth_; }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;

   private:
    int& depth_;
  };

  [[nodiscard]] const Spelling* spelling_at(Level level) const {
    const auto* const found = std::ranges::find_if(spellings, [&](const Spelling& one) {
      return one.level == level && words_.is_at(one.word);
    });
    return found != spellings.end() ? found : nullptr;
  }

  Expression prefixed(Expression::Kind kind, Level level) {
    const Nesting nesting(*this);
    Expression made{.kind = kind, .spot = words_.spot()};
    words_.take();
    made.operands.push_back(expression(level));
    return made;
  }

  template <class Number>
  Expression number() {
    Number value{};
    const Spot spot = words_.spot();
    const std::string_view digits = words_.take().text;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc()) {
      spot.fail("this number is out of range");
    }
    return {.spot = spot, .constant = value};
  }

  Expression operand() {
    const Nesting nesting(*this);
    const auto [kind, text, position] = words_.next();
    if (kind == Token::Kind::integer || kind == Token::Kind::real) {
      return kind == Token::Kind::real ? number<double>() : number<std::int64_t>();
    }
    if (kind == Token::Kind::string) {
      Expression made{.spot = words_.spot()};
      made.constant = &program_.strings.emplace_back(words_.take().text.substr(1, text.size() - 2));
      return made;
    }
    if (words_.is_at("-")) {
      return prefixed(Expression::Kind::negative, of_operand);
    }
    if (words_.take("(")) {
      Expression inner = expression();
      words_.require(")");
      return inner;
    }
    Expression named = reference("a number or a name");
    return named.operands.empty() && words_.is_at("(") ? function(text, named.spot) : named;
  }

  Expression function(std::string_view name, Spot spot) {
    Expression call{.kind = name == "abs" ? Expression::Kind::magnitude : Expression::Kind::chain,
                    .spot = spot,
                    .operands = arguments()};
    const std::size_t count = call.operands.size();
    if (name == "abs" ? count != 1 : (name != "min" && name != "max") || count < 2) {
      spot.fail("the only functions are abs(x), min(x, y, ...) and max(x, y, ...)");
    }
    for (Expression& argument : call.operands) {
      argument.joint = name == "min" ? Operator::least : Operator::most;
    }
    return call;
  }

  Expression reference(std::string_view what) {
    if (is_keyword(words_.next().text)) {
      words_.expected(what);
    }
    Expression made{.kind = Expression::Kind::reference, .spot = words_.spot()};
    made.name = program_.number_of(words_.take_name(what));
    while (words_.take("[")) {
      made.operands.push_back(expression());
      words_.require("]");
    }
    return made;
  }

  std::vector<Expression> arguments() {
    std::vector<Expression> all;
    words_.require("(");
    while (!words_.take(")")) {
      if (!all.empty() && !words_.take(",")) {
        words_.expected("',' or ')'");
      }
      all.push_back(expression());
    }
    return all;
  }

  /// After a fault in one of these, the structure still holds, so the rest can be read.
  void add_simple_statement(Block& statements) {
    const std::size_t start = words_.next().position;
    try {
      statements.push_back(statement());
    } catch (const Fault& fault) {
      if (++fault_count_ > most_syntax_faults) {
        throw;
      }
      faults.add(fault.what());
      while (words_.next().position == start ||
             !(words_.is_at(";") || starts_or_ends_statement(words_.next().text))) {
        words_.take();
      }
    }
  }

  Statement statement() {
    const Nesting nesting(*this);
    Statement made{.spot = words_.spot()};
    if (words_.take("compute")) {
      made.callee = words_.take_long_name();
      made.expressions = arguments();
    } else if (words_.is_at("wait") || words_.is_at("notify")) {
      read_events(made);
    } else if (words_.take("if")) {
      read_choice(made);
    } else if (words_.take("seq")) {
      read_loop(made, Statement::Kind::seq);
    } else if (words_.take("par")) {
      words_.is_at("(") ? read_loop(made, Statement::Kind::par) : read_sections(made);
    } else {
      read_assignment(made);
    }
    return made;
  }

  void read_target(Statement& made, std::string_view what) {
    Expression target = reference(what);
    if (!words_.is_at(":=") && made.kind == Statement::Kind::assignment &&
        target.operands.empty() && !words_.is_at("=")) {
      target.spot.fail(
          fmt::format("'{}' is no statement; expected compute, wait, notify, par, seq, "
                      "if, or an assignment with ':='",
                      program_.names[target.name].text));
    }
    words_.require(":=");
    program_.names[target.name].is_assigned = true;
    made.expressions.push_back(std::move(target));
    made.expressions.push_back(expression());
  }

  void read_assignment(Statement& made) {
    made.kind = Statement::Kind::assignment;
    words_.take("const");
    read_target(made, "a statement");
  }

  void read_events(Statement& made) {
    made.kind = words_.take().text == "wait" ? Statement::Kind::wait : Statement::Kind::notify;
    made.expressions = arguments();
    if (made.expressions.empty()) {
      made.spot.fail("this needs an event");
    }
    for (const Expression& one : made.expressions) {
      if (made.kind == Statement::Kind::notify && one.kind != Expression::Kind::reference) {
        one.spot.fail("'notify' takes events, with commas between them");
      }
      check_condition(one);
    }
  }

  void close(const Statement& made, std::string_view word) {
    if (!words_.take(word)) {
      words_.expected(
          fmt::format("'{}', for what begins on line {}", word, made.spot.place().line));
    }
  }

  void read_choice(Statement& made) {
    made.kind = Statement::Kind::choice;
    made.expressions.push_back(expression());
    words_.require("then");
    made.blocks.push_back(block());
    made.blocks.push_back(words_.take("else") ? block() : Block());
    close(made, "endif");
  }

  void read_sections(Statement& made) {
    made.kind = Statement::Kind::sections;
    do {
      made.blocks.push_back(block());
    } while (words_.take("//"));
    close(made, "endpar");
  }

  void read_loop(Statement& made, Statement::Kind kind) {
    const Nesting nesting(*this);
    made.kind = kind;
    words_.require("(");
    read_target(made, "an iterator");
    if (!made.expressions.front().operands.empty()) {
      made.expressions.front().spot.fail("an iterator cannot have an index");
    }
    words_.require(";");
    made.expressions.push_back(expression());
    words_.require(")");
    if (words_.is_at("(")) {
      read_loop(made.blocks.emplace_back().emplace_back(Statement{.spot = made.spot}), kind);
      return;
    }
    if (!words_.take("do")) {
      words_.expected("'do' (a loop takes no exclusions: use 'if' inside it)");
    }
    made.blocks.push_back(block());
    close(made, "enddo");
  }

  Lexer& words_;
  Program& program_;
  int depth_ = 0;
  int fault_count_ = 0;
};

}  // namespace

Index Program::number_of(const std::string& name) {
  const auto [entry, is_new] = numbers.try_emplace(name, count_of(names));
  if (is_new) {
    names.push_back({name});
  }
  return entry->second;
}

void parse_graph(const Text& text, Program& into) {
  Lexer words(text);
  Parser parser(words, into);
  parser.faults.attempt([&] {
    into.body = parser.block();
    if (words.next().kind != Token::Kind::end) {
      words.spot().fail(
          fmt::format("this '{}' belongs to nothing that is open", words.next().text));
    }
  });
  parser.faults.throw_if_any();
}

bool override_assignment(Program& program, const std::string& name, const std::string& value) {
  Statement* const assignment = first_assignment(program.body, program.number_of(name));
  if (assignment != nullptr) {
    Text text(assignment->spot);
    text.append(value, assignment->expressions[1].spot.offset);
    Lexer words(text);
    assignment->expressions[1] = Parser(words, program).expression();
    words.require_end();
  }
  return assignment != nullptr;
}

std::int64_t take_number(Lexer& words) {
  Program program;
  const Expression sum = Parser(words, program).expression(of_sum);
  return Variables(program).whole_number(sum);
}

}  // namespace heddle::flow
