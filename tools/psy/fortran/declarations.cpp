#include <algorithm>
#include <cstring>

#include "fortran/nodes.hpp"
#include "fortran/text.hpp"

namespace heddle::psy {
namespace {

Variable& variable_named(std::map<Word, Variable>& variables, Word name) {
  Variable& variable = variables[name];
  variable.name = variable.name.empty() ? name : variable.name;
  return variable;
}

void add_specifiers(const Node& node, Variable& variable) {
  std::ranges::move(expressions_in(node), std::back_inserter(variable.specifiers));
}

/// Up to the first attribute or name.
Word type_in(Word statement, Word first_name) {
  const char* at = statement.begin();
  while (at < first_name.begin() && *at != ',' && *at != ':') {
    at = *at == '(' ? balanced(at).end() : at + 1;
  }
  return trimmed({statement.begin(), at});
}

/// The parentheses after a word among a declaration's attributes.
Word parentheses_after(Word attributes, Word word) {
  return balanced(std::strchr(attributes.begin() + attributes.find(word), '('));
}

void add_attribute(const Node& attribute, Word attributes, Variable& variable) {
  if (attribute.kind.ends_with("ArraySpec")) {
    variable.shape = parentheses_after(attributes, "dimension");
    add_specifiers(attribute, variable);
  } else if (attribute.kind == "IntentSpec") {
    variable.is_input = without_blanks(parentheses_after(attributes, "intent")) == "(in)";
    variable.is_output = !variable.is_input;
  } else if (attribute.kind == "AccessSpec") {
    variable.attributes.insert(
        without_blanks(attributes).find(",private") != std::string::npos ? "Private" : "Public");
  } else {
    variable.attributes.insert(attribute.kind);
  }
}

/// What follows its name: a shape, an initial value, a length.
void add_own_parts(const Node& entity, Variable& variable) {
  for (const Node& part : std::span(entity.children).subspan(1)) {
    if (part.kind.ends_with("ArraySpec")) {
      variable.shape = balanced(std::strchr(entity.text.begin(), '('));
      add_specifiers(part, variable);
    } else if (part.kind == "Initialization" || part.kind == "Constant") {
      variable.initial = expression_of(part);
    } else {
      variable.attributes.insert(part.kind);
    }
  }
}

void declare_entities(const Node& statement, std::map<Word, Variable>& variables) {
  const Node& declaration = inside(statement);
  const bool is_component = declaration.kind == "DataComponentDefStmt";
  const auto entities = all_in(declaration, is_component ? "ComponentDecl" : "EntityDecl");
  if (entities.empty()) {
    return;
  }
  const Node& type = declaration.children.front();
  const Word type_text = type_in(statement.text, entities.front()->text);
  const Word attributes(type_text.end(), entities.front()->text.begin());
  for (const Node* entity : entities) {
    Variable& variable = variable_named(variables, entity->children.front().text);
    if (!variable.type.empty()) {
      variable.attributes.insert("Shadowed");  // In a block.
    }
    variable.type = type_text;
    add_specifiers(type, variable);
    for (const Node* derived : all_in(type, "DerivedTypeSpec")) {
      variable.type_name = derived->children.front().text;
    }
    for (const Node* each : all_in(declaration, is_component ? "ComponentAttrSpec" : "AttrSpec")) {
      add_attribute(each->children.front(), attributes, variable);
    }
    add_own_parts(*entity, variable);
  }
}

UseStatement use_of(const Node& statement) {
  const Node& use = inside(statement);
  const Word module = child_of(use, "Name")->text;
  const std::string rest = without_blanks({module.end(), statement.text.end()});
  UseStatement made{.module = module, .is_limited = rest.starts_with(",only:"), .names = {}};
  for (const Node& item : use.children) {
    const auto names = all_in(item, "Name");
    if (!names.empty()) {
      made.names[names.front()->text] = names.back()->text;
    }
  }
  return made;
}

void declare_access(const Node& statement, Scope& scope) {
  const bool is_public = statement.text.starts_with("public");
  if (child_of(inside(statement), "AccessId") == nullptr) {
    scope.is_private = !is_public;
  }
  for (const Node* name : all_in(statement, "Name")) {
    scope.publicity[name->text] = is_public;
  }
}

/// A statement such as `save x` or `common /c/ x`, which gives its names an attribute.
void declare_attribute(const Node& declaration, Scope& scope) {
  const auto names = all_in(declaration, "Name");
  scope.saves_all |= declaration.kind == "SaveStmt" && names.empty();
  for (const Node* name : names) {
    const auto known = scope.variables.find(name->text);
    const bool is_constant = known != scope.variables.end() && known->second.is("Parameter");
    if (!is_constant) {
      variable_named(scope.variables, name->text).attributes.insert(declaration.kind);
    }
  }
}

/// The parser takes a first statement `a(i, j) = ...` for a statement function.
bool is_statement_function(const Node& declaration, const Scope& scope) {
  const auto found = scope.variables.find(declaration.children.front().text);
  return found != scope.variables.end() && found->second.shape.empty();
}

}  // namespace

bool declare(const Node& statement, Scope& scope) {
  const Node& declaration = inside(statement);
  const Word kind = declaration.kind;
  if (kind == "UseStmt") {
    scope.uses.push_back(use_of(statement));
  } else if (kind == "TypeDeclarationStmt") {
    declare_entities(statement, scope.variables);
  } else if (kind == "AccessStmt") {
    declare_access(statement, scope);
  } else if (kind == "ParameterStmt" || kind == "DimensionStmt") {
    for (const Node& entity : declaration.children) {
      Variable& variable = variable_named(scope.variables, entity.children.front().text);
      add_own_parts(entity, variable);
      if (kind == "ParameterStmt") {
        variable.attributes.insert("Parameter");
      }
    }
  } else if (kind == "StmtFunctionStmt") {
    if (!is_statement_function(declaration, scope)) {
      return false;
    }
    scope.variables.erase(declaration.children.front().text);
    scope.interfaces.insert(declaration.children.front().text);
  } else if (kind == "IntentStmt") {
    for (const Node* name : all_in(declaration, "Name")) {
      add_attribute(declaration.children.front(), statement.text,
                    variable_named(scope.variables, name->text));
    }
  } else if (kind == "EnumeratorDefStmt") {
    for (const Node* name : all_in(declaration, "NamedConstant")) {
      variable_named(scope.variables, name->text).attributes = {"Parameter", kind};
    }
  } else if (!is_one_of(kind, {"ImplicitStmt", "IntrinsicStmt", "ImportStmt"})) {
    declare_attribute(declaration, scope);
  }
  return true;
}

void shadow(Word name, Scope& scope) {
  variable_named(scope.variables, name).attributes.insert("Shadowed");
}

void declare_type(const Node& definition, Scope& scope) {
  const Node& header = definition.children.front();
  const Word name = child_of(inside(header), "Name")->text;
  DerivedType& type = scope.types[name];
  type.name = name;
  if (!all_in(header, "AccessSpec").empty()) {
    scope.publicity[name] = without_blanks(header.text).find(",private") == std::string::npos;
  }
  for (const Node* statement : all_in(definition, "Statement")) {
    if (inside(*statement).kind == "DataComponentDefStmt") {
      declare_entities(*statement, type.components);
    }
  }
  for (const Node* binding : all_in(definition, "TypeBoundProcDecl")) {
    type.bindings.emplace_back(binding->children.front().text, binding->children.back().text);
  }
}

}  // namespace heddle::psy
