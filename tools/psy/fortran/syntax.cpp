#include "fortran/syntax.hpp"

#include <algorithm>
#include <cstring>

#include "fortran/nodes.hpp"
#include "fortran/text.hpp"

namespace heddle::psy {
namespace {

bool is_unit(Word kind) {
  return is_one_of(kind, {"Module", "Submodule", "MainProgram", "SubroutineSubprogram",
                          "FunctionSubprogram", "SeparateModuleSubprogram"});
}

bool has_label(const Node& statement) { return is_digit(statement.text.front()); }

/// For what the parser took to be a statement function.
std::vector<Expression> sides_of_assignment(const Node& function) {
  std::vector<Expression> names = expressions_in(function);
  Expression value = std::move(names.back());
  names.pop_back();
  const Word array = names.front().text;
  const Word text(array.begin(), balanced(std::strchr(array.end(), '(')).end());
  return {{.kind = Expression::Kind::application, .text = text, .operands = std::move(names)},
          std::move(value)};
}

class Reader {
 public:
  Reader(const File& file, const Scope* host, Scope& scope) : scope_(scope) {
    scope.file = &file;
    scope.host = host;
  }

  void read_unit(const Node& unit) {
    scope_.node = &unit;
    scope_.is_module = unit.kind == "Module";
    std::span<const Node> parts = unit.children;
    if (parts.size() > 1 && parts.front().kind == "Statement") {
      read_header(parts.front());
      parts = parts.subspan(1);
    }
    for (const Node& part : parts.first(parts.size() - 1)) {
      read(part, 0);
    }
    if (has_label(parts.back())) {
      add_statement(parts.back(), 0);
    }
  }

 private:
  void read_header(const Node& statement) {
    scope_.header = statement.text;
    const Node& header = inside(statement);
    for (const Node& child : header.children) {
      if (child.kind == "Name" && scope_.name.empty()) {
        scope_.name = child.text;
      } else if (child.kind == "Name" || child.kind == "DummyArg") {
        scope_.dummies.push_back(child.text);
      }
    }
    if (header.kind == "FunctionStmt") {
      const Node* suffix = child_of(header, "Suffix");
      const Node* result = suffix != nullptr ? child_of(*suffix, "Name") : nullptr;
      scope_.result = result != nullptr ? result->text : scope_.name;
    }
  }

  void read(const Node& node, int depth) {
    if (is_unit(node.kind)) {
      Reader(*scope_.file, &scope_, scope_.procedures.emplace_back()).read_unit(node);
    } else if (node.kind == "SpecificationPart") {
      read_specifications(node, depth);
    } else if (node.kind == "Statement") {
      add_statement(node, depth);
    } else {
      // A construct's own statements are at its depth, and those of its blocks are deeper.
      const bool holds_blocks = node.kind != "ExecutionPart";
      for (const Node& child : node.children) {
        read(child, depth + (holds_blocks && child.kind == "ExecutionPartConstruct" ? 1 : 0));
      }
    }
  }

  void read_specifications(const Node& node, int depth) {
    if (node.kind == "DerivedTypeDef") {
      declare_type(node, scope_);
    } else if (node.kind == "InterfaceBlock") {
      read_interface(node);
    } else if (node.kind != "Statement") {
      for (const Node& child : node.children) {
        read_specifications(child, depth);
      }
    } else if (!declare(node, scope_)) {
      add_statement(node, depth);
    }
  }

  void read_interface(const Node& block) {
    for (const Node* generic : all_in(block.children.front(), "Name")) {
      scope_.interfaces.insert(generic->text);
    }
    for (const Word kind : {"SubroutineStmt", "FunctionStmt"}) {
      for (const Node* header : all_in(block, kind)) {
        scope_.interfaces.insert(child_of(*header, "Name")->text);
      }
    }
  }

  void add_statement(const Node& statement, int depth) {
    if (inside(statement).kind != "ContainsStmt") {
      const std::size_t first = scope_.statements.size();
      add(inside(statement), statement.text, depth);
      scope_.statements[first].has_label = has_label(statement);
    }
  }

  void add(const Node& node, Word text, int depth) {
    if (is_one_of(node.kind, {"IfStmt", "WhereStmt"})) {
      add_guarded(node, text, depth);
      return;
    }
    Statement& made = scope_.statements.emplace_back();
    made.text = text;
    made.depth = depth;
    const bool is_misread = node.kind == "StmtFunctionStmt";
    made.kind = is_misread ? "AssignmentStmt" : node.kind;
    made.parts = is_misread ? sides_of_assignment(node) : expressions_in(node);
    if (const Node* name = child_of(node, "Name"); name != nullptr && !is_misread) {
      made.construct_name = name->text;
      std::erase_if(made.parts, [&](const Expression& part) {
        return part.is_name() && part.text.data() == name->text.data();
      });
    }
    for (const Node* association : all_in(node, "Association")) {
      shadow(association->children.front().text, scope_);
    }
    const Node* control = child_of(node, "LoopControl");
    made.is_counted_loop = control != nullptr && child_of(*control, "LoopBounds") != nullptr;
  }

  void add_guarded(const Node& node, Word text, int depth) {
    const char* const past_guard = balanced(std::strchr(text.begin(), '(')).end();
    Statement& guard = scope_.statements.emplace_back();
    guard.kind = node.kind;
    guard.text = {text.begin(), past_guard};
    guard.parts.push_back(expression_of(node.children.front()));
    guard.depth = depth;
    const std::size_t next = scope_.statements.size();
    add(inside(node.children.back()), trimmed({past_guard, text.end()}), depth + 1);
    scope_.statements[next].continues_line = true;
  }

  Scope& scope_;
};

}  // namespace

const Node* child_of(const Node& node, Word kind) {
  const auto found = std::ranges::find(node.children, kind, &Node::kind);
  return found != node.children.end() ? &*found : nullptr;
}

std::vector<const Node*> all_in(const Node& node, Word kind) {
  std::vector<const Node*> found;
  for (const Node& child : node.children) {
    if (child.kind == kind) {
      found.push_back(&child);
    } else {
      std::ranges::copy(all_in(child, kind), std::back_inserter(found));
    }
  }
  return found;
}

const Node& inside(const Node& statement) {
  const Node* node = &statement;
  while (!node->children.empty() &&
         is_one_of(node->kind, {"Statement", "UnlabeledStatement", "ActionStmt",
                                "OtherSpecificationStmt", "ComponentDefStmt"})) {
    node = &node->children.front();
  }
  return *node;
}

bool Scope::is_public(Word entity) const {
  if (const auto found = publicity.find(entity); found != publicity.end()) {
    return found->second;
  }
  const auto found = variables.find(entity);
  const bool is_declared = found != variables.end();
  return is_private ? is_declared && found->second.is("Public")
                    : !is_declared || !found->second.is("Private");
}

bool Scope::has_dummy(Word entity) const { return std::ranges::count(dummies, entity) > 0; }

File::File(std::string its_path, const std::vector<std::string>& include_directories,
           const std::vector<std::string>& definitions)
    : path(std::move(its_path)), tree(path, include_directories, definitions) {
  for (const Node& unit : tree.root().children) {
    if (is_unit(unit.children.front().kind)) {
      Reader(*this, nullptr, units.emplace_back()).read_unit(unit.children.front());
    }
  }
}

std::string File::place_of(Word text) const {
  const Position at = tree.position_of(*text.begin());
  return at.file + ":" + std::to_string(at.line);
}

}  // namespace heddle::psy
