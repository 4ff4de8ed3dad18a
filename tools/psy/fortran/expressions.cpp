#include <algorithm>
#include <cstring>

#include "fortran/nodes.hpp"
#include "fortran/text.hpp"

namespace heddle::psy {
namespace {

using Kind = Expression::Kind;

bool is_expression(Word kind) {
  return is_one_of(kind, {"Expr", "Name", "Call", "Designator", "DataRef", "StructureComponent"});
}

/// Flang's text for these stops before the last parenthesis.
Expression application_of(const Node& node) {
  Expression made{.kind = Kind::application};
  for (const Node& child : node.children) {
    made.operands.push_back(expression_of(child));
  }
  const Word base = made.operands.front().text;
  const char* const next = base.end() + std::strspn(base.end(), " ");
  made.text = *next == '(' ? Word(base.begin(), balanced(next).end()) : base;
  return made;
}

Expression component_of(const Node& node) {
  Expression made{.kind = Kind::component, .word = node.children.back().text};
  made.operands.push_back(expression_of(node.children.front()));
  made.text = {made.operands.front().text.begin(), made.word.end()};
  return made;
}

bool has_both_ends(const Node& triplet) {
  const std::vector<Node>& parts = triplet.children;
  if (parts.size() != 2) {
    return parts.size() == 3;
  }
  const char* before = parts[0].text.begin() - 1;
  before -= *before == ' ' ? 1 : 0;
  return *before != ':' && std::count(parts[0].text.end(), parts[1].text.begin(), ':') == 1;
}

Expression with_operands(Kind kind, const Node& node) {
  return {.kind = kind, .text = node.text, .word = node.kind, .operands = expressions_in(node)};
}

}  // namespace

Word Expression::applied_name() const noexcept {
  return kind == Kind::application && operands.front().is_name() ? operands.front().word : "";
}

Word Expression::root() const noexcept {
  if (kind == Kind::application || kind == Kind::component) {
    return operands.front().root();
  }
  return is_name() ? word : "";
}

Expression expression_of(const Node& node) {
  if (node.kind == "Name") {
    return {.text = node.text, .word = node.text};
  }
  if (is_one_of(node.kind, {"Call", "ArrayElement"})) {
    return application_of(node);
  }
  if (node.kind == "StructureComponent") {
    return component_of(node);
  }
  if (node.kind == "SubscriptTriplet") {
    return with_operands(has_both_ends(node) ? Kind::range : Kind::operation, node);
  }
  if (node.kind == "LiteralConstant") {
    return with_operands(Kind::literal, node.children.front());
  }
  if (node.kind == "ArrayConstructor") {
    const Node& values = node.children.front();
    Expression made{.kind = Kind::list};
    for (const Node* value : all_in(values, "AcValue")) {
      made.operands.push_back(expression_of(*value));
    }
    return made;
  }
  if (const Node* keyword = child_of(node, "Keyword")) {
    Expression made = expression_of(node.children.back());
    made.keyword = keyword->text;
    return made;
  }
  if (node.children.size() != 1 || node.kind.starts_with("Expr::")) {
    return with_operands(Kind::operation, node);
  }
  Expression made = expression_of(node.children.front());
  made.text = node.kind == "Expr" ? node.text : made.text;
  return made;
}

std::vector<Expression> expressions_in(const Node& node) {
  std::vector<Expression> found;
  for (const Node& child : node.children) {
    if (is_expression(child.kind)) {
      found.push_back(expression_of(child));
    } else if (child.kind != "Keyword") {
      std::ranges::move(expressions_in(child), std::back_inserter(found));
    }
  }
  return found;
}

Word balanced(const char* opening) {
  const char* at = opening;
  char quote = 0;
  for (int depth = 0; *at != '\n'; ++at) {
    if (quote != 0) {
      quote = *at == quote ? '\0' : quote;
    } else if (*at == '\'' || *at == '"') {
      quote = *at;
    } else if (*at == '(') {
      ++depth;
    } else if (*at == ')' && --depth == 0) {
      return {opening, at + 1};
    }
  }
  return {opening, at};
}

std::string without_blanks(Word text) {
  std::string kept(text);
  std::erase(kept, ' ');
  return kept;
}

}  // namespace heddle::psy
