#include "kernels/inlining.hpp"

#include "fortran/intrinsics.hpp"
#include "kernels/kernel.hpp"

namespace heddle::psy {
namespace {

struct Obstacle {
  std::string reason;
};

/// The layer's module has these.
bool is_working_kind(const Import& import) {
  return import == Import{"kind_params_mod", "go_wp"} || import == Import{"lfric", "dp"};
}

/// Finds what every name in the body means.
class Resolver {
 public:
  Resolver(const Kernel& kernel, Modules& modules) : code_(*kernel.code), modules_(modules) {}

  InlineBody resolve() {
    for (const Word dummy : code_.dummies) {
      const auto declared = code_.variables.find(dummy);
      if (declared != code_.variables.end() && !is_ordinary_dummy(declared->second)) {
        throw Obstacle{fmt::format("of how it declares {}", dummy)};
      }
    }
    for (const Statement& statement : code_.statements) {
      if (statement.has_label) {
        throw Obstacle{"it has a statement label"};
      }
      if (const Word name = statement.construct_name; !name.empty()) {
        body_.mentions[name.data()] = {InlineBody::Construct{name}, name};
      }
      resolve(statement.parts, code_);
    }
    return std::move(body_);
  }

 private:
  static bool is_ordinary_dummy(const Variable& dummy) {
    const auto is_harmless = [](Word each) {
      return is_one_of(each, {"Contiguous", "Target", "Value"});
    };
    return (dummy.shape.empty() || has_callers_bounds(dummy)) &&
           std::ranges::all_of(dummy.attributes, is_harmless);
  }

  void resolve(std::span<const Expression> all, const Scope& scope) {
    for (const Expression& expression : all) {
      expression.for_each([&](const Expression& part) {
        if (part.is_name()) {
          resolve(part.word, scope);
        } else if (const Word array = part.applied_name(); !array.empty()) {
          elements_[array.data()] = is_element(part) ? part.text : "";
        }
      });
    }
  }

  static bool is_element(const Expression& application) {
    return application.text.find_first_of(":[/") == Word::npos;
  }

  void resolve(Word name, const Scope& scope) {
    const auto mention = [&](auto meaning) {
      body_.mentions[name.data()] = {std::move(meaning), name, elements_[name.data()]};
    };
    const auto dummy = std::ranges::find(code_.dummies, name);
    if (&scope == &code_ && dummy != code_.dummies.end()) {
      mention(static_cast<std::size_t>(dummy - code_.dummies.begin()));
      return;
    }
    const Lookup found = modules_.look_up(scope, name);
    if (!found.meaning) {
      if (found.named_in || !is_intrinsic(name)) {
        mention(origin_of(name, found, scope));
      }
    } else if (const Scope& owner = *found.meaning->owner;
               owner.is_module && owner.is_public(found.meaning->name)) {
      mention(Import{std::string(owner.name), std::string(found.meaning->name)});
    } else {
      declare(*found.meaning);
      mention(found.meaning->variable);
    }
  }

  /// For a name from a module whose source is missing.
  static Import origin_of(Word name, const Lookup& found, const Scope& scope) {
    if (found.named_in) {
      return *found.named_in;
    }
    for (const Word module : {"kind_params_mod", "lfric"}) {
      const Import kind{std::string(module), std::string(name)};
      if (is_working_kind(kind) &&
          (name == "go_wp" || std::ranges::count(found.may_be_in, module))) {
        return kind;
      }
    }
    const Scope& module = scope.is_module ? scope : *scope.host;
    const bool is_passed_on =
        module.is_public(name) && !found.may_be_in.empty() &&
        (scope.is_module || std::ranges::all_of(scope.uses, &UseStatement::is_limited));
    if (is_passed_on) {
      return {std::string(module.name), std::string(name)};
    }
    std::vector<Word> candidates = found.may_be_in;
    if (candidates.size() > 1 && !name.starts_with("go_") && !is_one_of(name, {"wp", "ngp"})) {
      std::erase_if(candidates, is_infrastructure);
    }
    if (candidates.size() != 1) {
      throw Obstacle{fmt::format("the declaration of {} was not found", name)};
    }
    return {std::string(candidates.front()), std::string(name)};
  }

  void declare(const Meaning& meaning) {
    const Variable* variable = meaning.variable;
    const bool is_constant = variable != nullptr && variable->is("Parameter") && variable->initial;
    if (meaning.owner->is_module && !is_constant) {
      throw Obstacle{fmt::format("{} is private to {}", meaning.name, meaning.owner->name)};
    }
    if (variable == nullptr || variable->type.empty() || !variable->type_name.empty() ||
        !std::ranges::all_of(variable->attributes, [](Word each) {
          return is_one_of(each, {"Parameter", "Private", "Save"});
        })) {
      throw Obstacle{fmt::format("of how {} is declared", meaning.name)};
    }
    if (seen_.insert(variable).second) {
      resolve(variable->specifiers, *meaning.owner);
      if (variable->initial) {
        resolve({&*variable->initial, 1}, *meaning.owner);
      }
      body_.locals.push_back(variable);
    }
  }

  const Scope& code_;
  Modules& modules_;
  InlineBody body_;
  std::map<const char*, Word> elements_;
  std::set<const Variable*> seen_;
};

/// One copy of the body.
class Copy {
 public:
  Copy(const Kernel& kernel, std::span<const Actual> actuals, Imports& imports)
      : kernel_(kernel), body_(*kernel.inline_body), actuals_(actuals), imports_(imports) {
    // A block's own names come last, since they may be used again outside it.
    for (const auto& [at, mention] : body_.mentions) {
      if (const auto* import = std::get_if<Import>(&mention.meaning)) {
        imports.add(*import);
      } else if (std::holds_alternative<InlineBody::Construct>(mention.meaning) &&
                 !constructs_.contains(mention.name)) {
        constructs_[mention.name] = imports.names.fresh(mention.name);
      }
    }
    if (std::ranges::count(kernel.code->statements, "ReturnStmt", &Statement::kind) > 0) {
      block_name_ = imports.names.fresh(kernel.name + "_body");
    }
    Names in_block(&imports.names);
    for (const Variable* local : body_.locals) {
      locals_[local] = in_block.fresh(local->name);
    }
  }

  void write(Code& code) const {
    const bool needs_block = !locals_.empty() || !block_name_.empty();
    code.line("! {}", kernel_.name);
    if (!block_name_.empty()) {
      code.open("end block " + block_name_, "{}: block", block_name_);
    } else if (needs_block) {
      code.open("end block", "block");
    }
    for (const Variable* local : body_.locals) {
      code.line("{}{} :: {}{}{}", renamed(local->type), local->is("Parameter") ? ", parameter" : "",
                locals_.at(local), renamed(local->shape),
                local->initial ? " = " + renamed(local->initial->text) : "");
    }
    for (const Statement& statement : kernel_.code->statements) {
      const std::string text =
          statement.kind == "ReturnStmt" ? "exit " + block_name_ : spaced(renamed(statement.text));
      statement.continues_line ? code.continue_line(text) : code.line_at(statement.depth, text);
    }
    code.close(needs_block ? 1 : 0);
  }

 private:
  /// The cooked source has lost the blanks before parentheses.
  static std::string spaced(std::string text) {
    for (const Word start : {"if(", "else if(", "elseif(", "where(", "case(", "select case("}) {
      if (text.starts_with(start)) {
        text.insert(start.size() - 1, " ");
      }
    }
    for (std::size_t at = 2; at < std::min(text.size(), text.find_first_of("'\"")); ++at) {
      const bool follows_sign =
          text[at - 2] == ' ' && Word("=+-*/<>").find(text[at - 1]) != Word::npos;
      if (text[at] == '(' && (follows_sign || text[at - 1] == ',')) {
        text.insert(at, " ");
      }
    }
    return text;
  }

  [[nodiscard]] std::string renamed(Word text) const {
    std::string result;
    const char* copied = text.begin();
    auto next = body_.mentions.lower_bound(copied);
    for (; !text.empty() && next != body_.mentions.end() && next->first < text.end();
         next = body_.mentions.lower_bound(copied)) {
      const InlineBody::Mention& mention = next->second;
      result.append(copied, mention.name.begin()).append(name_for(mention));
      const auto* dummy = std::get_if<std::size_t>(&mention.meaning);
      const bool is_scalar = dummy != nullptr && actuals_[*dummy].replaces_elements;
      copied = (is_scalar ? mention.element : mention.name).end();
    }
    return result.append(copied, text.end());
  }

  [[nodiscard]] const std::string& name_for(const InlineBody::Mention& mention) const {
    if (const auto* dummy = std::get_if<std::size_t>(&mention.meaning)) {
      return actuals_[*dummy].text;
    }
    if (const auto* local = std::get_if<const Variable*>(&mention.meaning)) {
      return locals_.at(*local);
    }
    const auto* import = std::get_if<Import>(&mention.meaning);
    return import != nullptr ? imports_.add(*import) : constructs_.at(mention.name);
  }

  const Kernel& kernel_;
  const InlineBody& body_;
  std::span<const Actual> actuals_;
  Imports& imports_;
  std::map<const Variable*, std::string> locals_;
  std::map<Word, std::string> constructs_;
  std::string block_name_;
};

}  // namespace

/// A module's name may not be a local one too.
const std::string& Imports::add(const Import& wanted) {
  const auto [found, is_new] = local_names_.try_emplace(wanted, wanted.name);
  if (is_new && !is_working_kind(wanted)) {
    names.reserve(wanted.module);
    found->second = names.fresh(wanted.name);
  }
  return found->second;
}

void Imports::write(Code& code) const {
  std::map<Word, Words> by_module;
  for (const auto& [import, local] : local_names_) {
    if (!is_working_kind(import)) {
      by_module[import.module].push_back(local == import.name ? local
                                                              : local + " => " + import.name);
    }
  }
  for (const auto& [module, items] : by_module) {
    code.line("use {}, only: {}", module, listed(items));
  }
}

bool InlineBody::uses_only_elements(std::size_t dummy) const {
  return std::ranges::none_of(mentions, [&](const auto& each) {
    const auto* number = std::get_if<std::size_t>(&each.second.meaning);
    return number != nullptr && *number == dummy && each.second.element.empty();
  });
}

bool has_callers_bounds(const Variable& dummy) {
  return is_one_of(without_blanks(dummy.shape), {"(:,:)", "(1:,1:)"});
}

void prepare_inlining(Kernel& kernel, Modules& modules) {
  try {
    if (kernel.has_effects) {
      kernel.why_not_inlined = kernel.why_ordered;
    } else if (kernel.region == Region::cells) {
      throw Obstacle{"it runs over columns, whose work dwarfs a call"};
    } else if (kernel.region == Region::dofs && kernel.is_transcendental) {
      throw Obstacle{"a vector library might round its functions differently"};
    } else {
      kernel.inline_body = Resolver(kernel, modules).resolve();
    }
  } catch (const Obstacle& obstacle) {
    kernel.why_not_inlined =
        fmt::format("{} stays a call because {}", kernel.name, obstacle.reason);
  }
}

void write_inlined(Code& code, const Kernel& kernel, std::span<const Actual> actuals,
                   Imports& imports) {
  Copy(kernel, actuals, imports).write(code);
}

void write_call(Code& code, const Kernel& kernel, std::span<const Actual> actuals, Imports& imports,
                Word guard) {
  Words texts;
  std::ranges::transform(actuals, std::back_inserter(texts), &Actual::text);
  const std::string& name =
      imports.add({std::string(kernel.code->host->name), std::string(kernel.code->name)});
  code.line("{}call {}({})", guard.empty() ? "" : fmt::format("if ({}) ", guard), name,
            listed(texts));
}

}  // namespace heddle::psy
