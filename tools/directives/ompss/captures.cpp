#include "ompss/captures.hpp"

#include <algorithm>

namespace heddle::directives::ompss {
namespace {

using Sort = Variable::Sort;

bool is_constant_expression(const Variable& variable) {
  CXEvalResult value = variable.is_const() ? clang_Cursor_Evaluate(variable.cursor) : nullptr;
  const bool has_value = value != nullptr;
  clang_EvalResult_dispose(value);
  return has_value;
}

}  // namespace

Captures::Captures(const Context& context, const Clauses& clauses, const Body& body,
                   std::span<const Region> regions, std::size_t number)
    : context_(context), clauses_(clauses), body_(body), number_(number) {
  follow_clauses();
  // A pointer that is itself a dependence is shared, whatever else starts from it.
  for (const bool takes_inner : {true, false}) {
    for (const Region& region : regions) {
      if (region.is_inside_root == takes_inner) {
        follow_dependence(region);
      }
    }
  }
  if (!context.is_c()) {
    follow_lambda();
    alias_in_cpp();
    warn_of_copied_references();
  }
}

/// It is OpenMP's rule, but whoever passes a vector by reference rarely means that.
void Captures::warn_of_copied_references() const {
  for (const Use& use : body_.uses.variables) {
    const Variable& variable = use.variable;
    if (body_.statement != nullptr && variable.is_reference && !variable.is_const() &&
        !ways_.contains(variable.name) && !clauses_.has("default") && !is_shared(variable) &&
        (variable.sort == Sort::object || use.is_assigned)) {
      warn(clauses_.directive->place_of(),
           fmt::format("the task gets a copy of what '{0}' refers to, and its changes are lost; "
                       "add shared({0}) or firstprivate({0})",
                       variable.name));
    }
  }
}

void Captures::follow_clauses() {
  using enum Way;
  for (const auto& [clause, way] :
       {std::pair("shared", shared), std::pair("firstprivate", firstprivate),
        std::pair("private", privately)}) {
    for (const Written& name : clauses_.list(clause)) {
      if (ways_.emplace(name.text, way).first->second != way) {
        name.fail(fmt::format("'{}' is in two data-sharing clauses", name.text));
      }
    }
  }
  std::ranges::for_each(body_.shared, [&](const std::string& name) { set(name, shared); });
  std::ranges::for_each(body_.privates, [&](const std::string& name) { set(name, privately); });
  std::ranges::for_each(body_.firstprivate,
                        [&](const std::string& name) { set(name, firstprivate); });
}

void Captures::follow_dependence(const Region& region) {
  if (!region.variable) {
    return;
  }
  const Variable& root = *region.variable;
  const bool is_argument = body_.statement == nullptr && root.is_parameter() && !root.is_reference;
  if (is_argument || (body_.statement == nullptr && !root.is_parameter())) {
    return;
  }
  if (root.sort == Sort::pointer && !region.is_inside_root) {
    set(root.name, Way::firstprivate);
  } else if (root.sort != Sort::array && !region.is_inside_root && root.is_automatic()) {
    set(root.name, Way::held);
  } else if (root.is_automatic() || clauses_.has("default")) {
    set(root.name, Way::shared);
  }
}

bool Captures::is_captured_by_lambda(const Variable& variable) const {
  const Node* const lambda = body_.position.within->enclosing(
      [](const Node& node) { return node.kind == CXCursor_LambdaExpr; });
  const std::span<const Node* const> declarations =
      context_.tree().declarations_of(variable.cursor);
  return lambda != nullptr && variable.is_automatic() && !declarations.empty() &&
         !lambda->encloses(*declarations.front());
}

/// The compilers differ here. A number or a pointer that the task only reads is copied.
void Captures::follow_lambda() {
  for (const Use& use : body_.uses.variables) {
    if (is_captured_by_lambda(use.variable) && !is_constant_expression(use.variable)) {
      const bool is_small = use.variable.sort == Sort::scalar || use.variable.sort == Sort::pointer;
      const bool is_copied =
          is_small && !use.is_assigned && !use.has_address_taken && !is_shared(use.variable);
      set(use.variable.name, is_copied ? Way::firstprivate : Way::shared);
    }
  }
}

void Captures::alias_in_cpp() {
  for (const auto& [name, way] : ways_) {
    const Node* const declaration = context_.tree().look_up(name, body_.position);
    if (declaration == nullptr || way == Way::privately) {
      continue;
    }
    const Variable variable(declaration->cursor);
    const bool is_indirect = variable.is_reference || declaration->kind == CXCursor_UnexposedDecl;
    const bool is_needed =
        way == Way::held || is_captured_by_lambda(variable) || (way == Way::shared && is_indirect);
    if (!is_needed || variable.has_variable_extent() ||
        (way == Way::firstprivate && variable.sort == Sort::array)) {
      continue;
    }
    const std::string& alias = aliases_[name] = fmt::format("heddle_{}_{}", name, number_);
    if (way == Way::held) {
      before.add("auto {} = heddle_ompss::hold({});", alias, name);
      inside.add("auto& {} __attribute__((unused)) = {}.get();", name, alias);
    } else {
      before.add("auto {} = {}{};", alias, way == Way::shared ? "&" : "", name);
      inside.add("auto& {} __attribute__((unused)) = {}{};", name, way == Way::shared ? "*" : "",
                 alias);
    }
  }
}

/// `default(none)` is left out, since the generated names would break it.
std::string Captures::as_clauses() const {
  const std::string_view given = clauses_.has("default") ? clauses_.value("default")->text : "none";
  const std::string_view sharing = given == "none" && body_.shares_by_default ? "shared" : given;
  std::map<std::string_view, std::vector<std::string_view>> lists;
  for (const auto& [name, way] : ways_) {
    if (aliases_.contains(name)) {
      lists["firstprivate"].push_back(aliases_.at(name));
    } else {
      lists[way == Way::firstprivate ? "firstprivate"
            : way == Way::privately  ? "private"
                                     : "shared"]
          .push_back(name);
    }
  }
  std::string text = sharing != "none" ? fmt::format(" default({})", sharing) : "";
  for (const auto& [clause, names] : lists) {
    text += fmt::format(" {}({})", clause, fmt::join(names, ", "));
  }
  return text;
}

bool Captures::is_private(const Variable& variable) const {
  const auto found = ways_.find(variable.name);
  return found != ways_.end() && found->second == Way::privately;
}

bool Captures::is_shared(const Variable& variable) const {
  if (const auto found = ways_.find(variable.name); found != ways_.end()) {
    return found->second == Way::shared || found->second == Way::held;
  }
  const bool is_in_region =
      body_.statement != nullptr && body_.statement->enclosing([&](const Node& outer) {
        const auto declarations = context_.tree().declarations_of(variable.cursor);
        return context_.parallel_regions.contains(&outer) && !declarations.empty() &&
               !outer.encloses(*declarations.front());
      }) != nullptr;
  return !variable.is_automatic() || body_.shares_by_default ||
         clauses_.lists("default", "shared") || is_in_region;
}

bool Captures::are_plain_data() const {
  const auto is_plain = [&](const Variable& variable) {
    const auto found = ways_.find(variable.name);
    const bool is_by_address = found != ways_.end()
                                   ? found->second == Way::shared
                                   : !variable.is_automatic() && !clauses_.has("default");
    return is_by_address || variable.is_plain_data();
  };
  return std::ranges::all_of(body_.uses.variables, is_plain, &Use::variable) &&
         std::ranges::all_of(ways_, [&](const auto& entry) {
           const Node* const declaration = context_.tree().look_up(entry.first, body_.position);
           return declaration != nullptr ? is_plain(Variable(declaration->cursor))
                                         : entry.first.starts_with("heddle_");
         });
}

}  // namespace heddle::directives::ompss
