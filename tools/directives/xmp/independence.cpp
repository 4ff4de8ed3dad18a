#include "xmp/independence.hpp"

#include <algorithm>
#include <set>

namespace heddle::directives::xmp {
namespace {

bool is_pure_function(std::string_view name) {
  name.remove_suffix(name.ends_with('f') ? 1 : 0);
  return is_one_of(name, {"fabs", "sqrt", "fmax", "fmin", "abs"});
}

bool is_plain(const Node& node) {
  switch (node.kind) {
    case CXCursor_UnaryOperator:
      return clang_getCursorUnaryOperatorKind(node.cursor) != CXUnaryOperator_Deref &&
             clang_getCursorUnaryOperatorKind(node.cursor) != CXUnaryOperator_AddrOf;
    case CXCursor_CallExpr:
      return is_pure_function(name_of(node.cursor));
    case CXCursor_VarDecl:
      return Variable(node.cursor).sort == Variable::Sort::scalar &&
             Variable(node.cursor).is_automatic();
    case CXCursor_UnexposedExpr:
      return node.children.size() == 1;
    case CXCursor_CompoundStmt:
    case CXCursor_DeclStmt:
    case CXCursor_IfStmt:
    case CXCursor_NullStmt:
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
    case CXCursor_ConditionalOperator:
    case CXCursor_ParenExpr:
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral:
    case CXCursor_CStyleCastExpr:
    case CXCursor_TypeRef:
    case CXCursor_DeclRefExpr:
    case CXCursor_ArraySubscriptExpr:
      return true;
    default:
      return false;
  }
}

struct ArrayUse {
  std::set<std::size_t> indexed;  // The dimensions whose subscript is the loop's index everywhere.
  bool is_written = false;
  bool is_parameter = false;
};

class Analysis {
 public:
  Analysis(const CountedLoop& loop, const Names& names) : loop_(loop), names_(names) {
    for (const Node* part : loop.statement.children) {
      part->for_each([&](const Node& node) { visit(node, part == &loop.body); });
    }
  }

  [[nodiscard]] Independence result() const {
    const auto is_written = [](const auto& entry) { return entry.second.is_written; };
    const auto may_clash = [&](const auto& entry) {
      const bool may_be_another = entry.second.is_parameter && arrays_.size() > 1 &&
                                  std::ranges::any_of(arrays_, is_written);
      return may_be_another || (entry.second.is_written && entry.second.indexed.empty());
    };
    if (!is_understood_ || std::ranges::any_of(arrays_, may_clash)) {
      return Independence::unknown;
    }
    return writes_scalar_ ? Independence::of_arrays : Independence::complete;
  }

 private:
  [[nodiscard]] bool is_index(const Node& node) const {
    return node.kind == CXCursor_DeclRefExpr &&
           SameEntity{}(node.referenced(), loop_.variable->cursor);
  }

  void visit(const Node& node, bool is_in_body) {
    is_understood_ = is_understood_ && is_plain(node);
    const CXCursor named =
        node.kind == CXCursor_DeclRefExpr ? node.referenced() : clang_getNullCursor();
    if (named.kind != CXCursor_VarDecl && named.kind != CXCursor_ParmDecl) {
      return;
    }
    const Variable variable(named);
    if (variable.sort != Variable::Sort::scalar) {
      is_understood_ =
          is_understood_ && is_in_body &&
          (variable.sort == Variable::Sort::array || names_.find_array(named) != nullptr);
      visit_array(node, variable);
    } else if (is_in_body && node.is_assigned()) {
      const std::span<const Node* const> declarations = names_.tree.declarations_of(named);
      is_understood_ = is_understood_ && !is_index(node);
      writes_scalar_ =
          writes_scalar_ || declarations.empty() || !loop_.body.encloses(*declarations.front());
    }
  }

  void visit_array(const Node& name, const Variable& variable) {
    std::set<std::size_t> indexed;
    const Node* element = &name;
    for (std::size_t d = 0; d < variable.flat_levels(); ++d) {
      const Node* const outer = subscript_on(*element);
      if (outer == nullptr) {
        is_understood_ = false;
        return;
      }
      element = outer;
      if (is_index(element->children.back()->stripped())) {
        indexed.insert(d);
      }
    }
    is_understood_ = is_understood_ && subscript_on(*element) == nullptr;
    ArrayUse& use =
        arrays_.try_emplace(variable.cursor, indexed, false, variable.is_parameter()).first->second;
    std::erase_if(use.indexed, [&](std::size_t d) { return !indexed.contains(d); });
    use.is_written = use.is_written || element->is_assigned();
  }

  const CountedLoop& loop_;
  const Names& names_;
  ByEntity<ArrayUse> arrays_;
  bool is_understood_ = true;
  bool writes_scalar_ = false;
};

}  // namespace

Independence independence_of(const CountedLoop& loop, const Names& names) {
  return Analysis(loop, names).result();
}

}  // namespace heddle::directives::xmp
