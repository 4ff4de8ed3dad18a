#include "counted_loop.hpp"

#include <algorithm>

#include "variable.hpp"

namespace heddle::directives {
namespace {

/// What its brackets hold. Empty if it is no `for`, or if a macro writes it.
Tokens header_of(const Node& statement) {
  if (statement.kind != CXCursor_ForStmt || statement.file == nullptr) {
    return {};
  }
  const Tokens tokens = statement.file->tokens_in(statement.span);
  if (tokens.size() < 2 || tokens[0].text != "for" || tokens[1].text != "(") {
    return {};
  }
  return tokens.subspan(2, find_partner(tokens.subspan(1)) - 1);
}

Tokens take_part(Tokens& header) {
  const Tokens part = header.first(find_outside_brackets(header, {";"}));
  header = header.subspan(std::min(part.size() + 1, header.size()));
  return part;
}

/// An expression that has none of the operators that bind more loosely than `<`.
bool is_operand(Tokens tokens) {
  const std::size_t loose =
      find_outside_brackets(tokens, {",", "&&", "||", "?", "=", "==", "!=", "|", "^"});
  return !tokens.empty() && loose == tokens.size();
}

const Node& body_of_loop(const Node& statement) {
  if (header_of(statement).empty()) {
    throw Fault(statement.place(),
                "the directive needs a `for` loop with three parts here, which no macro writes");
  }
  return *statement.children.back();
}

}  // namespace

std::string CountedLoop::index_of(const Node& statement) {
  Tokens header = header_of(statement);
  const Tokens start = take_part(header);
  const std::size_t sign = find_outside_brackets(start, {"="});
  return sign > 0 && sign < start.size() && start[sign - 1].is_word() ? start[sign - 1].text : "";
}

CountedLoop::CountedLoop(const Tree& tree, const Node& its_statement)
    : statement(its_statement),
      body(body_of_loop(statement)),
      index(index_of(statement)),
      file_(*statement.file) {
  Tokens header = header_of(statement);
  header_end = header.data()[header.size()].end;
  read_start(take_part(header));
  const Tokens test = take_part(header);
  read_step(header);
  read_test(test);
  variable = tree.look_up(index, {&statement, &body, nullptr});
  if (variable == nullptr || !(Variable(variable->cursor).is_integer() ||
                               Variable(variable->cursor).sort == Variable::Sort::dependent)) {
    throw Fault(statement.place(),
                "the index of a loop under a directive must be an integer variable");
  }
}

void CountedLoop::reject(const Token& at, std::string_view part, std::string_view examples) const {
  throw Fault(file_.place_of(at.begin),
              fmt::format("the {} of a loop under a directive must be like {}", part, examples));
}

void CountedLoop::read_start(Tokens start) {
  const std::size_t sign = find_outside_brackets(start, {"="});
  if (index.empty() || sign + 1 == start.size() ||
      find_outside_brackets(start, {","}) < start.size()) {
    reject(*start.data(), "start", "`i = first` or `int i = first`");
  }
  first_ = span_of(start.subspan(sign + 1));
}

void CountedLoop::read_step(Tokens step) {
  const auto is = [&](std::size_t at, std::initializer_list<std::string_view> any) {
    return at < step.size() && is_one_of(step[at].text, any);
  };
  const std::size_t size = find_outside_brackets(step, {","}) == step.size() ? step.size() : 0;
  if (size == 2 &&
      ((is(0, {index}) && is(1, {"++", "--"})) || (is(1, {index}) && is(0, {"++", "--"})))) {
    negates_step_ = is(0, {"--"}) || is(1, {"--"});
  } else if (size > 2 && is(0, {index}) && is(1, {"+=", "-="})) {
    negates_step_ = is(1, {"-="});
    step_ = span_of(step.subspan(2));
  } else if (size > 4 && is(0, {index}) && is(1, {"="}) && is(2, {index}) && is(3, {"+"})) {
    step_ = span_of(step.subspan(4));
  } else if (size > 4 && is(0, {index}) && is(1, {"="}) && is(2, {index}) && is(3, {"-"}) &&
             find_outside_brackets(step.subspan(4), {"+", "-"}) == size - 4) {
    negates_step_ = true;
    step_ = span_of(step.subspan(4));
  } else if (size > 4 && is(0, {index}) && is(1, {"="}) && is(size - 1, {index}) &&
             is(size - 2, {"+"})) {
    step_ = span_of(step.subspan(2, size - 4));
  } else {
    reject(*step.data(), "step", "`i++`, `i--`, `i += step` or `i -= step`");
  }
  increment_ = span_of(step);
}

void CountedLoop::read_test(Tokens test) {
  const std::initializer_list<std::string_view> comparisons{"<", "<=", ">", ">=", "!="};
  const bool is_usual =
      test.size() > 2 && test[0].text == index && is_one_of(test[1].text, comparisons);
  const bool is_mirrored = test.size() > 2 && test.back().text == index &&
                           is_one_of(test[test.size() - 2].text, comparisons);
  const Tokens limit = is_usual      ? test.subspan(2)
                       : is_mirrored ? test.first(test.size() - 2)
                                     : Tokens();
  if (!is_operand(limit) || mentions(joined(limit), index)) {
    reject(*test.data(), "test", "`i < bound`, `i <= bound`, `i > bound` or `i >= bound`");
  }
  const std::string& comparison = test[is_usual ? 1 : test.size() - 2].text;
  goes_up = comparison == "!=" ? !negates_step_ : comparison.starts_with('<') == is_usual;
  includes_bound_ = comparison == "<=" || comparison == ">=";
  bound_ = span_of(limit);
  test_ = span_of(test);
}

// A macro may stand for several tokens, so even one gets brackets.

std::string CountedLoop::first() const {
  return fmt::format("(long)({})", file_.changed_text(first_));
}

std::string CountedLoop::bound() const {
  const std::string_view past = goes_up ? " + 1" : " - 1";
  const std::string written = file_.changed_text(bound_);
  if (!may_have_real_bound()) {
    return fmt::format("(long)({}){}", written, includes_bound_ ? past : "");
  }
  const bool rounds_up = goes_up != includes_bound_;
  return fmt::format(
      "__extension__({{ const long double heddle_real = (long double)({}); "
      "(long)heddle_real {} ((long double)(long)heddle_real {} heddle_real); }}){}",
      written, rounds_up ? '+' : '-', rounds_up ? '<' : '>', includes_bound_ ? past : "");
}

/// As in `i < sqrt(n)`, which a cast would end one iteration early.
bool CountedLoop::may_have_real_bound() const {
  const auto is_real = [](const Node* operand) {
    const CXTypeKind kind = clang_getCanonicalType(clang_getCursorType(operand->cursor)).kind;
    return (kind >= CXType_Float && kind <= CXType_LongDouble) || kind == CXType_Dependent ||
           kind == CXType_Unexposed;
  };
  return std::ranges::any_of(statement.children, [&](const Node* part) {
    return part->span.begin == test_.begin && std::ranges::any_of(part->children, is_real);
  });
}

std::string CountedLoop::step() const {
  const std::string size =
      step_.end == 0 ? "1" : fmt::format("(long)({})", file_.changed_text(step_));
  return (negates_step_ ? "-" : "") + size;
}

void CountedLoop::set_range(std::string_view from, std::string_view until) const {
  // `auto i = ...` cannot name its own type.
  const bool is_auto = std::ranges::count(file_.tokens_in({statement.span.begin, first_.begin}),
                                          "auto", &Token::text) > 0;
  const std::string first_type =
      is_auto ? fmt::format("({}) + 0", file_.changed_text(first_)) : index;
  file_.replace(first_, fmt::format("(__typeof__({})){}", first_type, from));
  file_.replace(test_,
                fmt::format("{0} {1} (__typeof__({0})){2}", index, goes_up ? '<' : '>', until));
}

void CountedLoop::set_next_value(std::string_view value) const {
  file_.replace(increment_, fmt::format("{0} = (__typeof__({0})){1}", index, value));
}

}  // namespace heddle::directives
