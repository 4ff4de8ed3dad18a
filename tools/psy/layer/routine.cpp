#include "layer/routine.hpp"

namespace heddle::psy {

/// A dummy must not take the name of a module that is used later.
Routine::Routine(Layer& its_layer, const Invoke& its_invoke)
    : layer(its_layer), invoke(its_invoke), imports(its_layer.names) {
  for (const KernelCall& call : invoke.calls) {
    if (!call.kernel->is_builtin()) {
      imports.names.reserve(call.kernel->code->host->name);
    }
    if (!call.kernel->inline_body) {
      continue;
    }
    for (const auto& [at, mention] : call.kernel->inline_body->mentions) {
      if (const auto* import = std::get_if<Import>(&mention.meaning)) {
        imports.names.reserve(import->module);
      }
    }
  }
  layer.need(layer.real_kind());
}

std::string Routine::add_dummy(Word type, Word wish, Word shape) {
  dummies_.push_back({std::string(type), imports.names.fresh(wish), std::string(shape)});
  return dummies_.back().name;
}

const std::string& Routine::local(Word type, Word wish, Word shape, std::size_t owner) {
  const auto [found, is_new] = local_names_.try_emplace({std::string(wish), owner});
  if (is_new) {
    found->second = imports.names.fresh(wish);
    locals_.push_back({std::string(type), found->second, std::string(shape)});
  }
  return found->second;
}

std::string Routine::wish_for(std::size_t datum) const {
  const Expression& given = *invoke.data[datum].expression;
  if (given.root().empty()) {
    return "value";
  }
  std::string letters(given.text);
  std::ranges::replace_if(letters, std::not_fn(is_name_letter), ' ');
  return fmt::to_string(fmt::join(split(letters, " "), "_"));
}

std::string Routine::type_of_scalar(std::size_t datum) const {
  if (invoke.data[datum].is_default_real) {
    return "real";
  }
  return invoke.data[datum].kind == Parameter::Kind::integer ? "integer" : real_type();
}

/// Those of one type share a statement, in the order of the first of each.
void Routine::declare(Code& code, std::span<const Declaration> all, bool are_dummies) const {
  std::vector<std::pair<std::string, Words>> statements;
  for (const auto& [type, name, shape] : all) {
    const Word intent = changed_.contains(name) ? ", intent(inout)" : ", intent(in)";
    const std::string start = type + std::string(are_dummies ? intent : "");
    auto statement = std::ranges::find(statements, start, &std::pair<std::string, Words>::first);
    if (statement == statements.end()) {
      statement = statements.insert(statements.end(), {start, {}});
    }
    statement->second.push_back(name + shape);
  }
  for (const auto& [start, entities] : statements) {
    code.line("{} :: {}", start, listed(entities));
  }
}

void Routine::finish(const std::string& name, std::string_view comment) {
  Words dummy_names;
  std::ranges::transform(dummies_, std::back_inserter(dummy_names), &Declaration::name);
  Code& code = layer.procedures;
  code.line("! {}", comment);
  code.open("end subroutine " + name, "subroutine {}({})", name, listed(dummy_names));
  imports.write(code);
  declare(code, dummies_, true);
  declare(code, locals_, false);
  code.blank();
  code.append(body);
  code.close();
  code.blank();
}

InvokeRoutine::InvokeRoutine(Layer& its_layer, const Plan& its_plan)
    : Routine(its_layer, *its_plan.invoke), plan(its_plan) {
  const bool needs_targets = !plan.is_plain();
  for (std::size_t at = 0; at < invoke.data.size(); ++at) {
    const Datum& datum = invoke.data[at];
    if (datum.is_field()) {
      const Word type = layer.need(layer.field_type());
      values.push_back(add_dummy(fmt::format("type({}){}", type, needs_targets ? ", target" : ""),
                                 wish_for(at)));
    } else if (!datum.is_literal) {
      values.push_back(add_dummy(type_of_scalar(at), wish_for(at)));
    } else {
      values.push_back(literal_for(at));
    }
  }
  for (const KernelCall& call : invoke.calls) {
    call.for_each_argument([&](const Parameter& parameter, std::size_t datum) {
      if (parameter.how != Use::read || parameter.is_output) {
        change(values[datum]);
      }
    });
  }
}

/// A compiler that knows an exponent, or the argument of a sine, may round the result differently.
std::string InvokeRoutine::literal_for(std::size_t datum) {
  const Datum& given = invoke.data[datum];
  const Word text = given.expression->text;
  std::string literal = is_digit(text.front()) ? std::string(text) : fmt::format("({})", text);
  if (given.is_default_real) {
    literal = fmt::format("real({})", text);
  } else if (given.kind == Parameter::Kind::real && text.find_first_of("_d") == Word::npos) {
    literal = fmt::format("real({}, {})", text, layer.real_kind());
  }
  const auto might_fold_it = [&](const KernelCall& call) {
    return call.kernel->is_transcendental && std::ranges::count(call.data, datum) > 0;
  };
  if (plan.is_plain() || std::ranges::none_of(invoke.calls, might_fold_it)) {
    return literal;
  }
  const std::string& hidden = local(type_of_scalar(datum) + ", volatile", "value", "", datum);
  body.line("{} = {}", hidden, literal);
  return hidden;
}

void InvokeRoutine::introduce(const schedules::Loop& loop) {
  body.blank();
  if (plan.loops().size() > 1 || loop.calls.size() > 1) {
    body.line("! {}", plan.schedule.kernels_of(loop));
  }
}

}  // namespace heddle::psy
