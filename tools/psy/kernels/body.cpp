#include "kernels/body.hpp"

#include <limits>

#include "fortran/intrinsics.hpp"
#include "fortran/text.hpp"
#include "kernels/indices.hpp"

namespace heddle::psy {
namespace {

using Kind = Expression::Kind;
using Origin = Index::Origin;

constexpr int deepest_call = 16;
constexpr int most_calls = 2000;

enum class Touch { read, write, increment };

/// The kernel's dummies, by their names in some procedure.
using Bindings = std::map<Word, Dummy>;

bool only_steers(Word kind) {
  return is_one_of(kind, {"IfStmt",
                          "IfThenStmt",
                          "ElseIfStmt",
                          "ElseStmt",
                          "EndIfStmt",
                          "NonLabelDoStmt",
                          "LabelDoStmt",
                          "EndDoStmt",
                          "SelectCaseStmt",
                          "CaseStmt",
                          "EndSelectStmt",
                          "WhereStmt",
                          "WhereConstructStmt",
                          "ElsewhereStmt",
                          "MaskedElsewhereStmt",
                          "EndWhereStmt",
                          "CycleStmt",
                          "ExitStmt",
                          "ContinueStmt",
                          "ReturnStmt",
                          "GotoStmt",
                          "StopStmt",
                          "FormatStmt",
                          "EndSubroutineStmt",
                          "EndFunctionStmt"});
}

/// For `x = x + a - b` or `x = a + x`, the terms other than x. Otherwise there are none.
std::vector<const Expression*> terms_added(const Expression& target, const Expression& value) {
  const auto is_target = [&](const Expression& term) {
    return without_blanks(term.text) == without_blanks(target.text);
  };
  if (value.word == "Expr::Add" && is_target(value.operands[1])) {
    return {value.operands.data()};
  }
  std::vector<const Expression*> terms;
  const Expression* left = &value;
  for (; is_one_of(left->word, {"Expr::Add", "Expr::Subtract"}); left = left->operands.data()) {
    terms.push_back(&left->operands[1]);
  }
  return is_target(*left) ? terms : std::vector<const Expression*>();
}

struct Context {
  const Kernel& kernel;
  Modules& modules;
  Findings findings;
  int statements = 0;
  bool may_repeat = false;  // Whether a loop or a jump has been seen.
};

/// One procedure, for one call of it.
class Examiner {
 public:
  Examiner(Context& context, const Scope& scope, Bindings bindings, std::map<Word, Index> values,
           int depth)
      : context_(context),
        scope_(scope),
        bindings_(std::move(bindings)),
        indices_(scope, std::move(values), context.modules),
        depth_(depth) {}

  /// Of the dummies that are not the kernel's own.
  struct Uses {
    std::set<Word> read;
    std::set<Word> written;
  };

  Uses run() {
    if (const std::string line = context_.modules.line_for_compiler(scope_); !line.empty()) {
      context_.findings.unknown = {line, "only the compiler knows whether this line counts"};
    }
    for (const auto& [name, variable] : scope_.variables) {
      for (const Expression& specifier : variable.specifiers) {
        read(specifier);
      }
    }
    bool may_have_left = depth_ > 0;
    for (const Statement& statement : scope_.statements) {
      is_certain_ = statement.depth == 0 && !may_have_left;
      may_have_left |= is_one_of(statement.kind, {"ReturnStmt", "GotoStmt", "LabelDoStmt"});
      ++context_.statements;
      context_.may_repeat |= statement.has_label || statement.kind.ends_with("LabelDoStmt");
      examine(statement);
    }
    return uses_;
  }

 private:
  [[nodiscard]] Sighting sighting(Word at, std::string_view text) const {
    return {scope_.file->place_of(at), std::string(text)};
  }

  void note(std::optional<Sighting>& first, Word at, std::string_view text) const {
    first = first ? first : sighting(at, text);
  }

  void give_up(Word at, std::string_view reason) { note(context_.findings.unknown, at, reason); }

  void examine(const Statement& statement) {
    std::span<const Expression> parts = statement.parts;
    if (statement.kind == "AssignmentStmt") {
      assign(parts[0], parts[1]);
      return;
    }
    if (statement.kind == "CallStmt") {
      call_subroutine(parts[0]);
      return;
    }
    if (is_one_of(statement.kind, {"PrintStmt", "WriteStmt"})) {
      note(context_.findings.effect, statement.text, "it prints");
    } else if (!only_steers(statement.kind)) {
      give_up(statement.text, fmt::format("it has `{}`", statement.text));
    } else if (statement.is_counted_loop) {
      touch(parts[0], Touch::write);
      parts = parts.subspan(1);
    }
    read_all(parts);
  }

  void assign(const Expression& target, const Expression& value) {
    if (is_derived(target) || is_derived(value)) {
      give_up(target.text, "it assigns a derived type, which may call a procedure");
    }
    const std::vector<const Expression*> terms = terms_added(target, value);
    if (terms.empty()) {
      read(value);
    }
    for (const Expression* term : terms) {
      read(*term);
    }
    touch(target, terms.empty() ? Touch::write : Touch::increment);
  }

  void read_all(std::span<const Expression> all) {
    std::ranges::for_each(all, [this](const Expression& each) { read(each); });
  }

  void read(const Expression& expression) {
    if (expression.word == "Expr::Power") {
      context_.findings.is_transcendental |= expression.operands[1].word != "IntLiteralConstant";
    }
    const auto has_own_type = [this](const Expression& each) { return is_derived(each); };
    if (expression.word.starts_with("Expr::Defined") ||
        (expression.kind == Kind::operation &&
         std::ranges::any_of(expression.operands, has_own_type))) {
      give_up(expression.text, "it uses an operator of its own");
    }
    if (expression.root().empty()) {
      read_all(expression.operands);
    } else if (const Word name = expression.applied_name(); name.empty() || is_array(name)) {
      touch(expression, Touch::read);
    } else {
      call(expression);
    }
  }

  [[nodiscard]] std::optional<Meaning> meaning_of(Word name) const {
    return context_.modules.look_up(scope_, name).meaning;
  }

  /// Whether it is a variable, a constructor or a function's result of a derived type.
  [[nodiscard]] bool is_derived(const Expression& value) const {
    const Word name = value.is_name() ? value.word : value.applied_name();
    const std::optional<Meaning> meaning = name.empty() ? std::nullopt : meaning_of(name);
    if (meaning && meaning->procedure != nullptr) {
      const Scope& function = *meaning->procedure;
      const auto result = function.variables.find(function.result);
      return result != function.variables.end() ? !result->second.type_name.empty()
                                                : function.header.find("type(") != Word::npos;
    }
    return meaning && (meaning->type != nullptr ||
                       (meaning->variable != nullptr && !meaning->variable->type_name.empty()));
  }

  [[nodiscard]] bool is_array(Word name) const {
    const std::optional<Meaning> meaning = meaning_of(name);
    const Variable* variable = meaning ? meaning->variable : nullptr;
    return variable != nullptr && (!variable->shape.empty() || variable->type.starts_with("char"));
  }

  // Variables.

  void touch(const Expression& variable, Touch how) {
    const Word root = variable.root();
    const auto bound = bindings_.find(root);
    const bool is_quadrature =
        bound != bindings_.end() && bound->second.kind == Dummy::Kind::quadrature;
    for (const Expression* part = &variable; !part->is_name(); part = part->operands.data()) {
      read_all(part->arguments());
      if (part->kind == Kind::component && !is_quadrature && !is_plain_component(*part)) {
        give_up(part->text, fmt::format("{} may be a procedure, or a field's data", part->text));
      }
    }
    if (bound == bindings_.end()) {
      touch_other(root, how);
    } else if (bound->second.kind == Dummy::Kind::parameter) {
      touch_parameter(variable, bound->second.parameter, how);
    } else if (how != Touch::read) {
      give_up(root, fmt::format("it changes {}, which the layer gives it", root));
    }
  }

  [[nodiscard]] bool is_plain_component(const Expression& component) const {
    const std::optional<Meaning> owner = meaning_of(component.root());
    if (!owner || owner->variable == nullptr || owner->variable->type_name.empty()) {
      return false;
    }
    const auto type = context_.modules.look_up(*owner->owner, owner->variable->type_name).meaning;
    if (!type || type->type == nullptr) {
      return false;
    }
    const auto found = type->type->components.find(component.word);
    return found != type->type->components.end() && !found->second.is("Pointer");
  }

  void touch_other(Word name, Touch how) {
    const std::optional<Meaning> meaning = meaning_of(name);
    const Variable* variable = meaning ? meaning->variable : nullptr;
    if (variable != nullptr && (variable->is("Pointer") || variable->is("EquivalenceStmt"))) {
      give_up(name, fmt::format("{} may stand for another variable", name));
    }
    if (how != Touch::write) {
      uses_.read.insert(name);
    }
    if (how == Touch::read) {
      return;
    }
    if (!meaning) {
      give_up(name, fmt::format("it changes {}, whose declaration was not found", name));
    } else if (meaning->owner == &scope_ && scope_.has_dummy(name)) {
      uses_.written.insert(name);
    } else if (meaning->owner != &scope_ || (variable != nullptr && is_kept(*variable))) {
      note(context_.findings.effect, name, fmt::format("it changes {}, which outlasts it", name));
    }
  }

  [[nodiscard]] bool is_kept(const Variable& local) const {
    return scope_.saves_all || local.initial || local.is("Save") || local.is("SaveStmt") ||
           local.is("DataStmt") || local.is("CommonStmt");
  }

  void touch_parameter(const Expression& variable, std::size_t number, Touch how) {
    const Parameter& parameter = context_.kernel.parameters[number];
    Touches& touches = context_.findings.parameters[number];
    const auto declared = scope_.variables.find(variable.root());
    if (declared != scope_.variables.end() && declared->second.is("Value") && how != Touch::read) {
      give_up(variable.text, fmt::format("it changes its copy of {}", variable.root()));
    }
    touches.last_use = context_.may_repeat ? std::numeric_limits<int>::max() : context_.statements;
    if (how != Touch::read && touches.first_write == 0) {
      touches.first_write = context_.statements;
    }
    if (parameter.property != nullptr && parameter.property->is_array) {
      note_neighbours(variable, subscripts_of(variable), number);
    } else if (parameter.is_field() && !follows_subscripts(variable, number, how)) {
      return;
    }
    touches.is_used_first |= how != Touch::write && !touches.write;
    if (how == Touch::read && !touches.is_set) {
      note(touches.read, variable.text, variable.text);
    } else if (how == Touch::write) {
      note(touches.write, variable.text, variable.text);
      touches.is_set |= is_certain_ && context_.kernel.region != Region::cells;
    } else if (how == Touch::increment && !touches.is_set) {
      note(touches.increment, variable.text, variable.text);
    }
  }

  [[nodiscard]] std::vector<Index> subscripts_of(const Expression& variable) const {
    std::vector<Index> place;
    if (!variable.applied_name().empty()) {
      for (const Expression& subscript : variable.arguments()) {
        place.push_back(indices_.of(subscript));
      }
    }
    return place;
  }

  /// Returns how far it goes, if that is known.
  std::optional<Reach> note_neighbours(const Expression& variable, std::span<const Index> place,
                                       std::size_t number) {
    if (place.size() != 2 || place[0].origin != Origin::i || place[1].origin != Origin::j ||
        !place[0].is_bounded || !place[1].is_bounded) {
      return std::nullopt;
    }
    const Index& x = place[0];
    const Index& y = place[1];
    const Reach reach = Reach::to(static_cast<int>(x.least), static_cast<int>(y.least), 0) |
                        Reach::to(static_cast<int>(x.most), static_cast<int>(y.most), 0);
    if (reach != Reach{}) {
      context_.findings.parameters[number].neighbours.push_back(
          {reach, x.least, x.most, y.least, y.most, sighting(variable.text, variable.text)});
    }
    return reach;
  }

  /// False unless the variable includes the kernel's own point, dof or column.
  bool follows_subscripts(const Expression& variable, std::size_t number, Touch how) {
    const Region region = context_.kernel.region;
    if (region == Region::dofs) {
      return true;
    }
    const std::vector<Index> place = subscripts_of(variable);
    if (region != Region::cells) {
      return follows_point(variable, place, number, how);
    }
    const bool is_mapped = place.size() == 1 && place[0].origin == Origin::map &&
                           place[0].map == context_.kernel.map_of(number);
    if (!is_mapped) {
      give_up(variable.text, fmt::format("{} does not go through its dof map", variable.text));
    }
    return is_mapped;
  }

  bool follows_point(const Expression& variable, std::span<const Index> place, std::size_t number,
                     Touch how) {
    const auto declared = scope_.variables.find(variable.root());
    if (declared == scope_.variables.end() || !has_callers_bounds(declared->second)) {
      give_up(variable.text, fmt::format("{} is not declared with (:,:)", variable.root()));
      return false;
    }
    const std::optional<Reach> reach = note_neighbours(variable, place, number);
    if (!reach) {
      give_up(variable.text,
              fmt::format("{} is not a known distance from the kernel's point", variable.text));
      return false;
    }
    if (*reach != Reach{} && how != Touch::read) {
      give_up(variable.text, fmt::format("it writes {}, away from its point", variable.text));
    }
    return std::ranges::all_of(place,
                               [](const Index& each) { return each.least <= 0 && each.most >= 0; });
  }

  // Calls.

  void call_subroutine(const Expression& statement) {
    const Word name = statement.applied_name();
    if (name.empty()) {
      give_up(statement.text, fmt::format("it calls {}", statement.operands.front().text));
    } else if (name == "gocean_stop") {
      read_all(statement.arguments());
    } else {
      call(statement);
    }
  }

  void call(const Expression& call) {
    const Word name = call.applied_name();
    const Lookup found = context_.modules.look_up(scope_, name);
    if (!found.meaning && !found.named_in && is_intrinsic(name)) {
      context_.findings.is_transcendental |= is_transcendental(name);
      const bool skips_first = is_inquiry(name) && !call.arguments().empty();
      read_all(call.arguments().subspan(skips_first ? 1 : 0));
    } else if (found.meaning ? found.meaning->type != nullptr : name.starts_with("ieee_is_")) {
      read_all(call.arguments());
    } else if (!found.meaning) {
      give_up(name, fmt::format("it uses {}, whose source was not found", name));
    } else if (found.meaning->procedure == nullptr) {
      give_up(name,
              fmt::format("it calls {}, which is generic, external or a statement function", name));
    } else if (!found.meaning->owner->is_module) {
      give_up(name, fmt::format("it calls the internal procedure {}", name));
    } else if (depth_ == deepest_call || ++context_.findings.calls > most_calls) {
      give_up(name, fmt::format("its calls of {} are too deep or too many", name));
    } else {
      follow(call, *found.meaning->procedure);
    }
  }

  void follow(const Expression& call, const Scope& callee) {
    const std::span<const Expression> arguments = call.arguments();
    Bindings bindings;
    std::map<Word, Index> values;
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      const Word dummy = dummy_for(callee, call, at);
      values[dummy] = indices_.of(arguments[at]);
      if (arguments[at].is_name() && bindings_.contains(arguments[at].word) &&
          !takes_one_value(callee, dummy, arguments[at])) {
        bindings.emplace(dummy, bindings_.at(arguments[at].word));
      } else {
        require_no_sequence(callee, dummy, arguments[at]);
      }
    }
    const Uses uses = Examiner(context_, callee, bindings, std::move(values), depth_ + 1).run();
    is_certain_ = false;
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      const Word dummy = dummy_for(callee, call, at);
      const bool is_written = uses.written.contains(dummy) && !arguments[at].root().empty();
      if (!bindings.contains(dummy) && (uses.read.contains(dummy) || !is_written)) {
        read(arguments[at]);
      }
      if (is_written) {
        touch(arguments[at], Touch::write);
      }
    }
  }

  [[nodiscard]] static bool is_array_of(const Scope& scope, Word name) {
    const auto found = scope.variables.find(name);
    return found != scope.variables.end() && !found->second.shape.empty();
  }

  /// As an elemental procedure does, which then goes over the whole array.
  [[nodiscard]] bool takes_one_value(const Scope& callee, Word dummy,
                                     const Expression& given) const {
    return is_array_of(scope_, given.word) && !is_array_of(callee, dummy);
  }

  /// An element that is passed for an array stands for all that follow it.
  void require_no_sequence(const Scope& callee, Word dummy, const Expression& given) {
    const auto is_section = [](const Expression& each) { return each.kind == Kind::range; };
    if (bindings_.contains(given.applied_name()) && is_array_of(callee, dummy) &&
        context_.kernel.region != Region::cells &&
        std::ranges::none_of(given.arguments(), is_section)) {
      give_up(given.text, fmt::format("it passes {} for an array", given.text));
    }
  }

  Context& context_;
  const Scope& scope_;
  const Bindings bindings_;
  const Indices indices_;
  const int depth_;
  bool is_certain_ = false;  // Whether every run of the kernel comes to this statement.
  Uses uses_;
};

Index value_of(const Dummy& dummy) {
  switch (dummy.kind) {
    case Dummy::Kind::i:
      return {.origin = Origin::i};
    case Dummy::Kind::j:
      return {.origin = Origin::j};
    case Dummy::Kind::map:
      return {.origin = Origin::map, .map = dummy.parameter};
    default:
      return Index::unknown();
  }
}

}  // namespace

Findings examine_body(const Kernel& kernel, Modules& modules) {
  Context context{.kernel = kernel, .modules = modules, .findings = {}};
  context.findings.parameters.resize(kernel.parameters.size());
  Bindings bindings;
  std::map<Word, Index> values;
  for (std::size_t at = 0; at < kernel.signature.size(); ++at) {
    bindings.emplace(kernel.code->dummies[at], kernel.signature[at]);
    values.emplace(kernel.code->dummies[at], value_of(kernel.signature[at]));
  }
  Examiner(context, *kernel.code, std::move(bindings), std::move(values), 0).run();
  return std::move(context.findings);
}

}  // namespace heddle::psy
