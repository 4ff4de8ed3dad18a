#include "tree.hpp"

#include <algorithm>

namespace heddle::directives {
namespace {

bool is_variable(const Node& node) {
  const bool is_binding = node.kind == CXCursor_UnexposedDecl && node.parent->kind == node.kind;
  return node.kind == CXCursor_VarDecl || node.kind == CXCursor_ParmDecl || is_binding;
}

bool has_a_body_statement(const Node& node) {
  switch (node.kind) {
    case CXCursor_IfStmt:
    case CXCursor_ForStmt:
    case CXCursor_CXXForRangeStmt:
    case CXCursor_WhileStmt:
    case CXCursor_DoStmt:
      return true;
    default:
      return false;
  }
}

bool holds_statements(const Node& node) {
  return node.kind == CXCursor_CompoundStmt || node.kind == CXCursor_CaseStmt ||
         node.kind == CXCursor_DefaultStmt || node.kind == CXCursor_LabelStmt;
}

bool has_member_named(CXCursor type, std::string_view name) {
  const auto look = [](CXCursor member, CXCursor /*parent*/, CXClientData wanted) {
    const bool is_it = member.kind == CXCursor_FieldDecl &&
                       name_of(member) == *static_cast<std::string_view*>(wanted);
    return is_it ? CXChildVisit_Break : CXChildVisit_Continue;
  };
  return clang_visitChildren(type, look, &name) != 0;
}

}  // namespace

std::string text_of(CXString given) {
  const char* const letters = clang_getCString(given);
  std::string text = letters != nullptr ? letters : "";
  clang_disposeString(given);
  return text;
}

std::string name_of(CXCursor cursor) { return text_of(clang_getCursorSpelling(cursor)); }

CXCursor pattern_of(CXCursor function) {
  const CXCursor pattern = clang_getSpecializedCursorTemplate(function);
  return clang_Cursor_isNull(pattern) != 0 ? function : pattern_of(pattern);
}

bool Node::is_function() const {
  return kind == CXCursor_FunctionDecl || kind == CXCursor_CXXMethod ||
         kind == CXCursor_FunctionTemplate || kind == CXCursor_Constructor ||
         kind == CXCursor_Destructor || kind == CXCursor_ConversionFunction;
}

const Node* Node::enclosing(const std::function<bool(const Node&)>& suits) const {
  const Node* node = this;
  while (node != nullptr && !suits(*node)) {
    node = node->parent;
  }
  return node;
}

const Node& Node::stripped() const {
  const bool is_wrapper = kind == CXCursor_ParenExpr || kind == CXCursor_UnexposedExpr;
  return is_wrapper && children.size() == 1 ? children.front()->stripped() : *this;
}

const Node& Node::user() const {
  return parent->kind == CXCursor_ParenExpr ? parent->user() : *parent;
}

bool Node::is_assigned() const {
  const Node& outer = user();
  const CXBinaryOperatorKind binary = clang_getCursorBinaryOperatorKind(outer.cursor);
  const CXUnaryOperatorKind unary = clang_getCursorUnaryOperatorKind(outer.cursor);
  const bool is_assignment =
      binary >= CXBinaryOperator_Assign && binary <= CXBinaryOperator_OrAssign;
  return (is_assignment && outer.children.front()->encloses(*this)) ||
         (unary >= CXUnaryOperator_PostInc && unary <= CXUnaryOperator_PreDec);
}

void Node::for_each(const std::function<void(const Node&)>& visit) const {
  visit(*this);
  for (const Node* child : children) {
    child->for_each(visit);
  }
}

bool Position::is_in_function() const {
  return within->enclosing([](const Node& node) { return node.kind == CXCursor_CompoundStmt; }) !=
         nullptr;
}

Tree::Tree(CXTranslationUnit unit, FileFinder find_file) : find_file_(std::move(find_file)) {
  add_children(nodes_.emplace_back(clang_getTranslationUnitCursor(unit)));
  for (auto& [file, nodes] : located_) {
    std::ranges::sort(nodes, {},
                      [](const Node* node) { return std::pair(node->span.begin, node->order); });
  }
}

void Tree::add_children(Node& parent) {
  std::vector<CXCursor> children;
  const auto gather = [](CXCursor child, CXCursor /*parent*/, CXClientData list) {
    static_cast<std::vector<CXCursor>*>(list)->push_back(child);
    return CXChildVisit_Continue;
  };
  clang_visitChildren(parent.cursor, gather, &children);
  for (const CXCursor child : children) {
    const bool is_foreign = clang_isDeclaration(child.kind) != 0 &&
                            use_of(clang_getCursorLocation(child)).file == nullptr;
    if (clang_isPreprocessing(child.kind) == 0 && !is_foreign) {
      add(child, parent);
    }
  }
  parent.last_order = nodes_.size() - 1;
}

void Tree::add(CXCursor cursor, Node& parent) {
  Node& node = nodes_.emplace_back(cursor, cursor.kind, &parent);
  node.order = nodes_.size() - 1;
  parent.children.push_back(&node);
  if (clang_isDeclaration(node.kind) != 0 || clang_isStatement(node.kind) != 0 ||
      clang_isStatement(parent.kind) != 0) {
    locate(node);
  }
  if (is_variable(node) || node.is_function()) {
    declare(node);
  }
  add_children(node);
}

/// If it ends in a macro's argument, libclang gives the start of that macro as its end.
void Tree::locate(Node& node) {
  const CXSourceRange extent = clang_getCursorExtent(node.cursor);
  const Spot begin = use_of(clang_getRangeStart(extent));
  const Spot end = use_of(clang_getRangeEnd(extent));
  if (begin.file == nullptr) {
    return;
  }
  node.file = begin.file;
  node.span = {begin.offset, end.file == begin.file ? end.offset : begin.offset};
  unsigned written_end = 0;
  clang_getFileLocation(clang_getRangeEnd(extent), nullptr, nullptr, nullptr, &written_end);
  if (const Tokens call = node.file->tokens_from(node.span.end);
      written_end != end.offset && call.size() > 2 && call[1].text == "(") {
    node.span.end = call[std::min(1 + find_partner(call.subspan(1)), call.size() - 1)].end;
  }
  located_[node.file].push_back(&node);
}

void Tree::declare(const Node& node) {
  declarations_[node.cursor].push_back(&node);
  if (!is_variable(node)) {
    return;
  }
  const Node* scope = node.parent->enclosing([](const Node& outer) {
    return outer.kind != CXCursor_DeclStmt && outer.kind != CXCursor_UnexposedDecl;
  });
  const bool is_global = node.kind == CXCursor_VarDecl && clang_isStatement(scope->kind) == 0 &&
                         scope->kind != CXCursor_LambdaExpr;
  variables_[{is_global ? &root() : scope, name_of(node.cursor)}] = &node;
}

Position Tree::position_of(const SourceFile& file, std::size_t offset) const {
  Position position{.within = &root()};
  const auto found = located_.find(&file);
  if (found == located_.end()) {
    return position;
  }
  const std::vector<const Node*>& nodes = found->second;
  const auto after = std::ranges::lower_bound(nodes, offset, {},
                                              [](const Node* node) { return node->span.begin; });
  if (after != nodes.begin()) {
    position.before = after[-1];
    position.within = position.before->enclosing([&](const Node& node) {
      return node.parent == nullptr || (node.file == &file && node.span.end > offset);
    });
  }
  if (after != nodes.end() && position.within->encloses(**after)) {
    position.next = *after;
  }
  return position;
}

const Node& Tree::statement_after(const Directive& directive) const {
  const auto [within, before, next] = position_of(directive);
  if (next == nullptr || next->parent != within || next->kind == CXCursor_DeclStmt ||
      !(holds_statements(*within) || has_a_body_statement(*within))) {
    directive.fail({}, fmt::format("'{}' must be followed by a statement", directive.name));
  }
  return *next;
}

void Tree::require_own_statement(const Directive& directive) const {
  const Node& within = *position_of(directive).within;
  if (has_a_body_statement(within)) {
    directive.fail({}, fmt::format("'{}' is no statement, so it cannot be the body of an if or a "
                                   "loop; put it in braces",
                                   directive.name));
  }
  if (!holds_statements(within)) {
    directive.fail({},
                   fmt::format("'{}' must stand among a function's statements", directive.name));
  }
}

const Node* Tree::look_up(std::string_view name, const Position& position) const {
  for (const Node* scope = position.within; scope != nullptr; scope = scope->parent) {
    const auto found = variables_.find({scope, std::string(name)});
    if (found != variables_.end() &&
        (scope->parent == nullptr || scope->is_function() || scope->kind == CXCursor_LambdaExpr ||
         found->second->order <= position.before->order)) {
      return found->second;
    }
    if (scope->is_function() && scope->kind != CXCursor_FunctionDecl) {
      const CXCursor owner = clang_getCursorSemanticParent(scope->cursor);
      if (owner.kind != CXCursor_TranslationUnit && has_member_named(owner, name)) {
        return nullptr;
      }
    }
  }
  return nullptr;
}

std::span<const Node* const> Tree::declarations_of(CXCursor entity) const {
  const auto found = declarations_.find(entity);
  return found != declarations_.end() ? found->second : std::span<const Node* const>();
}

const Node* Tree::body_of(CXCursor function) const {
  for (const Node* declaration : declarations_of(function)) {
    if (!declaration->children.empty() &&
        clang_isStatement(declaration->children.back()->kind) != 0) {
      return declaration->children.back();
    }
  }
  return nullptr;
}

const Node* Tree::body_of_main() const {
  for (const Node* node : root().children) {
    if (node->kind == CXCursor_FunctionDecl && name_of(node->cursor) == "main") {
      const Node* const body = body_of(node->cursor);
      return body != nullptr && body->kind == CXCursor_CXXTryStmt ? body->children.front() : body;
    }
  }
  return nullptr;
}

Spot Tree::spelling_of(const Node& node) const {
  // A name with several meanings would give the start of its qualifier.
  const auto overloads = std::ranges::find(node.children, CXCursor_OverloadedDeclRef, &Node::kind);
  const Node& name = overloads != node.children.end() ? **overloads : node;
  CXFile file = nullptr;
  unsigned offset = 0;
  clang_getSpellingLocation(clang_getCursorLocation(name.cursor), &file, nullptr, nullptr, &offset);
  return {find_file_(file), offset};
}

Spot Tree::use_of(CXSourceLocation location) const {
  CXFile file = nullptr;
  unsigned offset = 0;
  clang_getExpansionLocation(location, &file, nullptr, nullptr, &offset);
  return {find_file_(file), offset};
}

Place Tree::place_of(const Node& node) const {
  const auto [file, offset] = use_of(clang_getCursorLocation(node.cursor));
  return file != nullptr
             ? file->place_of(offset)
             : node.enclosing([](const Node& outer) { return outer.file != nullptr; })->place();
}

const Node* subscript_on(const Node& array) {
  const Node* operand = &array;
  while (operand->parent->kind == CXCursor_UnexposedExpr ||
         operand->parent->kind == CXCursor_ParenExpr) {
    operand = operand->parent;
  }
  const Node* const user = operand->parent;
  return user->kind == CXCursor_ArraySubscriptExpr && user->children.front() == operand ? user
                                                                                        : nullptr;
}

std::size_t end_of_statement(const Node& statement) {
  const Tokens after = statement.file->code_from(statement.span.end);
  return !after.empty() && after.front().text == ";" ? after.front().end : statement.span.end;
}

}  // namespace heddle::directives
