#include "algorithm/invoke.hpp"

#include <functional>

#include "kernels/metadata.hpp"

namespace heddle::psy {
namespace {

using Kind = Expression::Kind;

/// Legality compares every pair of them.
constexpr std::size_t most_kernels = 500;

const Variable* variable_in(const Scope* scope, Word name) {
  for (; scope != nullptr; scope = scope->host) {
    if (const auto found = scope->variables.find(name); found != scope->variables.end()) {
      return &found->second;
    }
  }
  return nullptr;
}

/// The number under any sign, or null.
const Expression* number_in(const Expression& given) {
  if (is_one_of(given.word, {"Expr::Negate", "Expr::UnaryPlus"})) {
    return number_in(given.operands.front());
  }
  return is_one_of(given.word, {"IntLiteralConstant", "RealLiteralConstant"}) ? &given : nullptr;
}

/// Whether two variables with one root surely are different parts of it.
bool are_apart(const Expression& a, const Expression& b) {
  if (a.kind != b.kind || a.is_name()) {
    return false;
  }
  const auto differ = [](const Expression& one, const Expression& other) {
    return one.kind == Kind::literal && other.kind == Kind::literal && one.text != other.text;
  };
  const auto [left, right] =
      std::ranges::mismatch(a.arguments(), b.arguments(), std::not_fn(differ));
  return a.word != b.word || (left != a.arguments().end() && right != b.arguments().end()) ||
         are_apart(a.operands.front(), b.operands.front());
}

class InvokeReader {
 public:
  InvokeReader(const Scope& scope, const Expression& call, Api api, Catalogue& catalogue)
      : scope_(scope), api_(api), catalogue_(catalogue) {
    invoke_.scope = &scope;
    invoke_.call = &call;
  }

  Invoke read(std::size_t number) {
    const Expression& call = *invoke_.call;
    if (call.arguments().size() > most_kernels + 1) {
      refuse(call.text, fmt::format("an invoke may have at most {} kernels", most_kernels));
    }
    for (const Expression& argument : call.arguments()) {
      argument.keyword.empty() ? add_call(argument) : take_name(argument);
    }
    if (invoke_.calls.empty()) {
      refuse(call.text, "this invoke has no kernels");
    }
    require_steady_scalars(invoke_);
    invoke_.name = invoke_.name.empty() ? fmt::format("invoke_{}", number) : invoke_.name;
    return std::move(invoke_);
  }

 private:
  [[noreturn]] void refuse(Word at, std::string_view message) const {
    throw Fault(scope_, at, message);
  }

  void take_name(const Expression& argument) {
    if (argument.keyword != "name" || argument.word != "CharLiteralConstant" ||
        !invoke_.name.empty()) {
      refuse(argument.keyword, "an invoke takes only kernels, and one name=\"...\" in quotes");
    }
    std::string name = in_lower_case(trimmed(argument.text.substr(1, argument.text.size() - 2)));
    std::ranges::replace(name, ' ', '_');
    invoke_.name = name.starts_with("invoke") ? name : "invoke_" + name;
    if (name.empty() || !std::ranges::all_of(name, is_name_letter) ||
        invoke_.name.size() > longest_name) {
      refuse(argument.text, fmt::format("the name {} must have only letters, digits, blanks and "
                                        "underscores, and at most 56 of them",
                                        argument.text));
    }
  }

  void add_call(const Expression& call) {
    const Word name = call.applied_name();
    if (name.empty()) {
      refuse(call.text, fmt::format("{} is not a kernel with its arguments", call.text));
    }
    const Kernel* kernel = &catalogue_.kernel_named(scope_, name);
    const std::span<const Expression> given = call.arguments();
    const std::size_t wanted =
        kernel->parameters.size() -
        static_cast<std::size_t>(
            std::ranges::count(kernel->parameters, Parameter::Kind::property, &Parameter::kind));
    if (given.size() != wanted) {
      refuse(name, fmt::format("the kernel {} takes {} argument{}, but is given {}", name, wanted,
                               wanted == 1 ? "" : "s", given.size()));
    }
    kernel = kernel == builtin_named("set") && is_real(given[0]) ? &scalar_setter() : kernel;
    require_one_offset(*kernel, name);
    KernelCall made{kernel, {}};
    auto next = given.begin();
    for (const Parameter& parameter : kernel->parameters) {
      const bool is_given = parameter.kind != Parameter::Kind::property;
      made.data.push_back(is_given ? datum_for(*next++, parameter, name) : 0);
    }
    for (std::size_t at = 0; at < made.data.size(); ++at) {
      made.data[at] = kernel->parameters[at].property != nullptr ? made.lead() : made.data[at];
    }
    made.clash = clash_in(invoke_, made);
    invoke_.calls.push_back(std::move(made));
  }

  /// By its declaration, or else by what the invoke's kernels take it for.
  [[nodiscard]] bool is_real(const Expression& variable) const {
    if (const Variable* declared = declaration_of(variable)) {
      return declared->type_name.empty();
    }
    for (const Expression& call : invoke_.call->arguments()) {
      if (call.applied_name().empty() || call.applied_name() == "set") {
        continue;
      }
      const Kernel& kernel = catalogue_.kernel_named(scope_, call.applied_name());
      for (std::size_t at = 0; at < std::min(call.arguments().size(), kernel.parameters.size());
           ++at) {
        if (without_blanks(call.arguments()[at].text) == without_blanks(variable.text)) {
          return !kernel.parameters[at].is_field();
        }
      }
    }
    return false;
  }

  /// Of a variable or an array's element, if this file has it.
  [[nodiscard]] const Variable* declaration_of(const Expression& given) const {
    const Variable* found =
        variable_in(&scope_, given.is_name() ? given.word : given.applied_name());
    return found != nullptr && !found->type.empty() && !found->is("Shadowed") ? found : nullptr;
  }

  void require_one_offset(const Kernel& kernel, Word at) {
    if (kernel.offset == "any") {
      return;
    }
    if (first_offset_ != nullptr && first_offset_->offset != kernel.offset) {
      refuse(at, fmt::format("{} is for go_offset_{}, but {} is for go_offset_{}", kernel.name,
                             kernel.offset, first_offset_->name, first_offset_->offset));
    }
    first_offset_ = &kernel;
  }

  void require_suitable(const Expression& given, const Parameter& parameter, Word kernel) const {
    constexpr std::array kinds{"a field", "a real", "an integer"};
    const Variable* declared = declaration_of(given);
    const Expression* number = number_in(given);
    bool suits = parameter.is_field() ? !given.root().empty()
                                      : given.kind != Kind::literal || number != nullptr;
    if (declared != nullptr) {
      suits =
          parameter.is_field() != declared->type_name.empty() &&
          (parameter.kind == Parameter::Kind::integer) == declared->type.starts_with("integer") &&
          (declared->shape.empty() || !given.is_name());
    } else if (number != nullptr && parameter.kind == Parameter::Kind::integer) {
      suits = number->word == "IntLiteralConstant";
    }
    if (!suits) {
      refuse(given.text,
             fmt::format("the kernel {} takes {} where it is given {}", kernel,
                         kinds.at(static_cast<std::size_t>(parameter.kind)), given.text));
    }
    if (!given.keyword.empty()) {
      refuse(given.text, fmt::format("the arguments of the kernel {} have no keywords", kernel));
    }
    if (parameter.how != Use::read && given.root().empty()) {
      refuse(given.text, fmt::format("the kernel {} changes {}, so that must be a variable", kernel,
                                     given.text));
    }
  }

  /// An expression is evaluated before any of the kernels runs.
  void require_fresh(const Expression& given) const {
    given.for_each([&](const Expression& part) {
      const auto changer = changers_.find(without_blanks(part.text));
      if (&part != &given && changer != changers_.end()) {
        refuse(given.text, fmt::format("{} would have {} as it was before {} changes it; put the "
                                       "two in separate invokes",
                                       given.text, part.text, changer->second));
      }
    });
  }

  std::size_t datum_for(const Expression& given, const Parameter& parameter, Word kernel) {
    require_suitable(given, parameter, kernel);
    require_fresh(given);
    std::string key = without_blanks(given.text);
    if (!parameter.is_field() && parameter.how != Use::read) {
      changers_.emplace(key, kernel);
    }
    const Expression* number = number_in(given);
    if (number != nullptr) {
      key += parameter.kind == Parameter::Kind::integer ? " integer" : "";
      key += parameter.is_default_real ? " real" : "";
    }
    const auto [found, is_new] = numbers_.try_emplace(key, invoke_.data.size());
    if (is_new) {
      const Variable* root = variable_in(&scope_, given.root());
      invoke_.data.push_back(
          {.kind = parameter.kind,
           .expression = &given,
           .is_literal = number != nullptr && is_known_kind(*number),
           .is_pointer = root != nullptr && (root->is("Pointer") || root->is("Shadowed")),
           .is_default_real = parameter.is_default_real});
    } else if (invoke_.data[found->second].kind != parameter.kind) {
      refuse(given.text, fmt::format("{} has one type for {} and another for an earlier kernel",
                                     given.text, kernel));
    }
    return found->second;
  }

  [[nodiscard]] bool is_known_kind(const Expression& number) const {
    return number.operands.empty() ||
           number.operands[0].word == (api_ == Api::gocean ? "go_wp" : "dp");
  }

  const Scope& scope_;
  const Api api_;
  Catalogue& catalogue_;
  Invoke invoke_{};
  std::map<std::string, std::size_t> numbers_;
  std::map<std::string, Word> changers_;  // Of scalars.
  const Kernel* first_offset_ = nullptr;
};

void add_invokes(const Scope& scope, Api api, Catalogue& catalogue, std::vector<Invoke>& invokes) {
  for (const Statement& statement : scope.statements) {
    if (statement.kind == "CallStmt" && statement.parts.front().applied_name() == "invoke") {
      InvokeReader reader(scope, statement.parts.front(), api, catalogue);
      invokes.push_back(reader.read(invokes.size()));
    }
  }
  for (const Scope& procedure : scope.procedures) {
    add_invokes(procedure, api, catalogue, invokes);
  }
}

}  // namespace

bool Invoke::may_alias(std::size_t first, std::size_t second) const {
  const Expression& a = *data[first].expression;
  const Expression& b = *data[second].expression;
  if (first == second || data[first].kind != data[second].kind || a.root().empty() ||
      b.root().empty()) {
    return false;
  }
  return a.root() == b.root() ? !are_apart(a, b)
                              : data[first].is_pointer || data[second].is_pointer;
}

std::vector<Invoke> find_invokes(const File& file, Api api, Catalogue& catalogue) {
  std::vector<Invoke> invokes;
  for (const Scope& unit : file.units) {
    add_invokes(unit, api, catalogue, invokes);
  }
  std::map<Word, const Invoke*> named;
  for (const Invoke& invoke : invokes) {
    if (const auto [first, is_new] = named.emplace(invoke.name, &invoke); !is_new) {
      throw Fault(*invoke.scope, invoke.call->text,
                  fmt::format("this invoke and that at {} would both be {}",
                              file.place_of(first->second->call->text), invoke.name));
    }
  }
  return invokes;
}

}  // namespace heddle::psy
