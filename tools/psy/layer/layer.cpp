#include "layer/layer.hpp"

#include "layer/routine.hpp"

namespace heddle::psy {

Layer::Layer(std::string name, Api its_api, bool exchanges_halos, std::span<const Invoke> invokes)
    : api(its_api), is_distributed(exchanges_halos), name_(std::move(name)) {
  names.reserve(name_);
  for (const Helper& helper : helpers_of(api)) {
    names.reserve(helper.name);
  }
  for (const Invoke& invoke : invokes) {
    names.reserve(invoke.name);
  }
}

Word Layer::need(Word helper) {
  const Helper& found = *std::ranges::find(helpers_of(api), helper, &Helper::name);
  if (needs_.insert(found.name).second) {
    for (const Word other : split(found.needs, " ")) {
      need(other);
    }
  }
  return found.name;
}

/// Legality was judged by the arguments' names, so a changed schedule keeps the plain one beside
/// it.
void Layer::add(const Plan& plan) {
  const Invoke& invoke = *plan.invoke;
  public_names_.push_back(invoke.name);
  if (plan.is_plain() || std::ranges::count_if(invoke.data, &Datum::is_field) < 2) {
    add_routine(plan, invoke.name, "");
    return;
  }
  const std::string fallback = names.fresh(invoke.name + "_plain");
  add_routine(plan, invoke.name, fallback);
  add_routine(Plan(invoke), fallback, "");
}

void Layer::add_routine(const Plan& plan, const std::string& name, const std::string& fallback) {
  InvokeRoutine routine(*this, plan);
  if (!fallback.empty()) {
    Words links;
    Words arguments;
    for (std::size_t at = 0; at < routine.values.size(); ++at) {
      if (plan.invoke->data[at].is_field()) {
        links.push_back(fmt::format("field_link({})", routine.values[at]));
      }
      if (!plan.invoke->data[at].is_literal) {
        arguments.push_back(routine.values[at]);
      }
    }
    routine.body.open("end if", "if (.not. {}([{}])) then", need("are_apart"), listed(links));
    routine.body.line("call {}({})", fallback, listed(arguments));
    routine.body.line("return");
    routine.body.close();
  }
  // It reads best before its stages, which are finished first.
  Code earlier = std::exchange(procedures, Code());
  api == Api::gocean ? write_grid_loops(routine, name) : write_mesh_loops(routine);
  const Code stages = std::exchange(procedures, std::move(earlier));
  const int line = plan.invoke->scope->file->tree.position_of(plan.invoke->call->text.front()).line;
  routine.finish(name, name == plan.invoke->name
                           ? fmt::format("The invoke at line {}.", line)
                           : "The same, for fields that repeat, or that are on different grids.");
  procedures.append(stages);
}

std::string Layer::render(std::string_view source_name) const {
  std::string printable(source_name);
  std::ranges::replace_if(printable, [](unsigned char letter) { return letter < ' '; }, '?');
  Code code;
  code.line("! The PSy layer of {}. `heddle psy` wrote it, and will overwrite any change.",
            printable);
  code.open("end module " + name_, "module {}", name_);
  std::map<Word, Words> imports;
  Code types;
  Code functions;
  for (const Helper& helper : helpers_of(api)) {
    if (!needs_.contains(helper.name)) {
      continue;
    }
    if (!helper.module.empty()) {
      imports[helper.module].emplace_back(helper.name);
      continue;
    }
    Code& part = helper.source.starts_with("\ntype ::") ? types : functions;
    part.append_verbatim(helper.source);
    part.blank();
  }
  for (const auto& [module, items] : imports) {
    code.line("use {}, only: {}", module, listed(items));
  }
  code.line("implicit none");
  code.line("private");
  for (const std::string& name : public_names_) {
    code.line("public :: {}", name);
  }
  code.blank();
  code.append(types);
  code.line_at(-1, "contains");
  code.blank();
  code.append(procedures);
  code.append(functions);
  code.close();
  return code.render();
}

}  // namespace heddle::psy
