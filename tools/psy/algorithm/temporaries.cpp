// A temporary is a local field that is named only where it is declared, made and freed, and in one
// invoke.
#include "algorithm/invoke.hpp"

namespace heddle::psy {
namespace {

using Counts = std::map<Word, int>;

void count_names(const Node& node, Counts& counts) {
  if (node.kind == "Name") {
    ++counts[node.text];
  }
  for (const Node& child : node.children) {
    count_names(child, counts);
  }
}

/// Leaves out the declarations, and the statements that make or free a field.
Counts uses_in(const Scope& scope) {
  Counts counts;
  count_names(*scope.node, counts);
  for (const auto& [name, variable] : scope.variables) {
    --counts[name];
  }
  for (const Statement& statement : scope.statements) {
    const std::span<const Expression> parts = statement.parts;
    if (statement.kind == "AssignmentStmt" && parts[0].is_name() &&
        parts[1].applied_name() == "r2d_field") {
      --counts[parts[0].word];
    } else if (statement.kind == "CallStmt" && parts[0].applied_name() == "free_field" &&
               parts[0].arguments().size() == 1 && parts[0].arguments()[0].is_name()) {
      --counts[parts[0].arguments()[0].word];
    }
  }
  return counts;
}

/// Another build may then see statements that the parser did not.
bool has_conditional_lines(std::string_view source) {
  return std::ranges::any_of(split(source, "\n"), [](std::string_view line) {
    line = trimmed(line);
    return line.starts_with("!$") ||
           (line.starts_with('#') && trimmed(line.substr(1)).starts_with("if"));
  });
}

}  // namespace

void find_temporaries(std::span<Invoke> invokes, std::string_view source) {
  if (has_conditional_lines(source)) {
    return;
  }
  std::map<const Scope*, Counts> uses;
  for (Invoke& invoke : invokes) {
    const Scope& scope = *invoke.scope;
    if (!uses.contains(&scope)) {
      uses[&scope] = uses_in(scope);
    }
    std::vector<int> own_uses(invoke.data.size());
    for (const KernelCall& call : invoke.calls) {
      call.for_each_argument([&](const Parameter&, std::size_t datum) { ++own_uses[datum]; });
    }
    for (std::size_t at = 0; at < invoke.data.size(); ++at) {
      Datum& datum = invoke.data[at];
      const auto declared = scope.variables.find(datum.expression->word);
      datum.is_temporary =
          datum.is_field() && datum.expression->is_name() && declared != scope.variables.end() &&
          declared->second.attributes.empty() && !scope.has_dummy(declared->first) &&
          scope.result != declared->first && uses[&scope][declared->first] == own_uses[at];
    }
  }
}

}  // namespace heddle::psy
