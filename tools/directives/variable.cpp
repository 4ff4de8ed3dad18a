#include "variable.hpp"

#include <algorithm>

#include "tree.hpp"

namespace heddle::directives {
namespace {

bool is_array(CXType type) {
  return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray ||
         type.kind == CXType_VariableArray || type.kind == CXType_DependentSizedArray;
}

bool is_number(CXType type) {
  return (type.kind >= CXType_Bool && type.kind <= CXType_LongDouble) || type.kind == CXType_Enum ||
         type.kind == CXType_Complex || type.kind == CXType_Vector;
}

/// Invalid unless it is an array or a pointer.
CXType inner_of(CXType type) {
  return clang_getCanonicalType(is_array(type) ? clang_getArrayElementType(type)
                                               : clang_getPointeeType(type));
}

CXType past_arrays(CXType type) { return is_array(type) ? past_arrays(inner_of(type)) : type; }

bool is_portable(CXType type);

/// Fields do not include those of base classes.
bool has_portable_parts(CXType type) {
  bool all_are = true;
  const auto look_at_field = [](CXCursor field, CXClientData result) {
    *static_cast<bool*>(result) &= is_portable(clang_getCanonicalType(clang_getCursorType(field)));
    return CXVisit_Continue;
  };
  clang_Type_visitFields(type, look_at_field, &all_are);
  const auto look_for_bases = [](CXCursor member, CXCursor /*parent*/, CXClientData /*none*/) {
    const bool has_more =
        member.kind == CXCursor_CXXBaseSpecifier || clang_CXXMethod_isVirtual(member) != 0;
    return has_more ? CXChildVisit_Break : CXChildVisit_Continue;
  };
  const CXCursor declaration = clang_getTypeDeclaration(type);
  const CXCursor pattern = clang_getSpecializedCursorTemplate(declaration);
  const CXCursor written =
      clang_Cursor_isNull(pattern) != 0 ? declaration : clang_getCursorDefinition(pattern);
  return all_are && clang_visitChildren(written, look_for_bases, nullptr) == 0;
}

bool is_portable(CXType type) {
  type = past_arrays(type);
  return is_number(type) || type.kind == CXType_Void ||
         (type.kind == CXType_Record && has_portable_parts(type));
}

}  // namespace

Variable::Variable(CXCursor declaration)
    : cursor(declaration),
      name(name_of(declaration)),
      type(clang_getCanonicalType(clang_getCursorType(declaration))) {
  is_reference = type.kind == CXType_LValueReference || type.kind == CXType_RValueReference;
  type = is_reference ? inner_of(type) : type;
  if (type.kind == CXType_Pointer || (is_array(type) && is_parameter() && !is_reference)) {
    sort = Sort::pointer;
  } else if (is_array(type)) {
    sort = Sort::array;
  } else if (type.kind == CXType_Record) {
    sort = Sort::object;
  } else if (type.kind == CXType_Unexposed || type.kind == CXType_Auto ||
             type.kind == CXType_Dependent) {
    sort = Sort::dependent;
  }
}

bool Variable::is_automatic() const {
  return cursor.kind != CXCursor_VarDecl || clang_Cursor_hasVarDeclGlobalStorage(cursor) == 0;
}

bool Variable::is_const() const {
  return clang_isConstQualifiedType(type) != 0 ||
         clang_isConstQualifiedType(past_arrays(type)) != 0;
}

bool Variable::is_integer() const { return type.kind >= CXType_Bool && type.kind <= CXType_Int128; }

bool Variable::has_variable_extent() const {
  for (CXType part = type; part.kind != CXType_Invalid; part = inner_of(part)) {
    if (part.kind == CXType_VariableArray) {
      return true;
    }
  }
  return false;
}

std::size_t Variable::flat_levels() const {
  std::size_t levels = sort == Sort::pointer || sort == Sort::array ? 1 : 0;
  while (levels > 0 && is_array_at(levels)) {
    ++levels;
  }
  return levels;
}

bool Variable::is_array_at(std::size_t level) const {
  CXType part = type;
  for (std::size_t passed = 0; passed < level; ++passed) {
    part = inner_of(part);
  }
  return level == 0 ? sort == Sort::array : is_array(part);
}

std::optional<std::string> Variable::declared_extent() const {
  if (!is_parameter() || !is_array(type) || is_reference) {
    return std::nullopt;
  }
  if (type.kind == CXType_ConstantArray) {
    return std::to_string(clang_getArraySize(type));
  }
  const std::vector<Token> tokens = tokenise(declaration(false));
  const Tokens brackets(std::ranges::find(tokens, "[", &Token::text), tokens.end());
  Tokens extent = brackets.empty() ? brackets : brackets.subspan(1, find_partner(brackets) - 1);
  while (!extent.empty() &&
         is_one_of(extent[0].text, {"static", "const", "restrict", "__restrict"})) {
    extent = extent.subspan(1);
  }
  return extent.empty() || joined(extent) == "*" ? std::nullopt : std::optional(joined(extent));
}

bool Variable::is_plain_data() const {
  const CXType element = sort == Sort::pointer ? type : past_arrays(type);
  if (sort == Sort::pointer || element.kind == CXType_Pointer) {
    return sort == Sort::pointer || !has_variable_extent();
  }
  return (is_number(element) || (element.kind == CXType_Record && clang_isPODType(element) != 0)) &&
         clang_Type_getAlignOf(element) <= 16 && clang_Cursor_hasAttrs(cursor) == 0 &&
         !has_variable_extent();
}

bool Variable::has_portable_elements() const {
  return is_portable(sort == Sort::pointer ? inner_of(type) : type);
}

std::string Variable::declaration(bool with_default) const {
  CXPrintingPolicy policy = clang_getCursorPrintingPolicy(cursor);
  clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_SuppressInitializers,
                                   with_default ? 0 : 1);
  clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_Restrict, 0);
  std::string text = text_of(clang_getCursorPrettyPrinted(cursor, policy));
  clang_PrintingPolicy_dispose(policy);
  return joined(tokenise(text));
}

}  // namespace heddle::directives
