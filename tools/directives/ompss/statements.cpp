#include "ompss/statements.hpp"

#include <algorithm>

#include "ompss/task.hpp"

namespace heddle::directives::ompss {
namespace {

/// The parser has not seen the clauses of the directives inside, and those capture variables too.
void add_inner_directives(const Context& context, const Directive& outer, Body& body) {
  const std::deque<Directive>& all = outer.file->directives;
  for (auto inner = std::ranges::upper_bound(all, outer.begin, {}, &Directive::begin);
       inner != all.end() && inner->begin < body.statement->span.end; ++inner) {
    body.has_directives = body.has_directives || inner->is_active;
    const std::vector<Token> tokens = tokenise(inner->text);
    const Position position = context.tree().position_of(*inner);
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      const Node* const named =
          is_plain_name(tokens, at) ? context.tree().look_up(tokens[at].text, position) : nullptr;
      if (named != nullptr && !body.statement->encloses(*named)) {
        Use& use = body.uses.add(named->cursor);
        use.is_used_whole =
            use.is_used_whole || at + 1 == tokens.size() || tokens[at + 1].text != "[";
      }
    }
  }
}

Body body_after(const Context& context, const Clauses& clauses) {
  for (const char* clause : {"implements", "ndrange", "grid", "shmem", "file", "name"}) {
    if (const auto name = clauses.name_of(clause)) {
      name->fail(
          fmt::format("'{}' needs a function's declaration after it, and not a statement", clause));
    }
  }
  if (std::ranges::count(clauses.processors(), "HEDDLE_OPENCL") > 0) {
    clauses.name_of("device")->fail("an OpenCL task must be a kernel's declaration, with ndrange");
  }
  const Directive& directive = *clauses.directive;
  const Node& statement = context.tree().statement_after(directive);
  Body body{.position = context.tree().position_of(directive),
            .uses = Uses::in(statement, context.tree()),
            .processors = clauses.processors(),
            .statement = &statement};
  add_inner_directives(context, directive, body);
  return body;
}

/// Each chunk has its own index, and so has each loop inside it that the user has forgotten.
void make_indices_private(const Context& context, const Clauses& clauses, Body& body) {
  body.statement->for_each([&](const Node& inner) {
    const std::string index = CountedLoop::index_of(inner);
    const Node* const variable =
        index.empty() ? nullptr
                      : context.tree().look_up(index, {&inner, inner.children.back(), nullptr});
    if (variable != nullptr && !body.statement->encloses(*variable) &&
        !clauses.lists("shared", index)) {
      body.privates.push_back(index);
    }
  });
}

/// Throws Fault for a region that names the index of any other inner loop.
void find_collapsed_loops(const Context& context, const Clauses& clauses, Body& body) {
  const auto is_in_a_region = [&](const std::string& index) {
    return std::ranges::find_if(clauses.accesses, [&](const Access& access) {
      return !index.empty() && mentions(access.written.text, index);
    });
  };
  const std::optional<Written> collapse = clauses.value("collapse");
  long depth = collapse ? std::strtol(std::string(collapse->text).c_str(), nullptr, 10) : 1;
  const Node* outer = body.statement;
  body.loop->body.for_each([&](const Node& inner) {
    const std::string index = CountedLoop::index_of(inner);
    const auto access = is_in_a_region(index);
    if (depth > 1 && !index.empty() && outer->encloses(inner)) {
      --depth;
      outer = &inner;
      body.collapsed.emplace_back(context.tree(), inner);
    } else if (access != clauses.accesses.end() && std::ranges::count(body.privates, index) > 0 &&
               index != body.loop->index &&
               std::ranges::count(body.collapsed, index, &CountedLoop::index) == 0 &&
               !mentions(access->written.text, "=")) {
      access->written.fail(fmt::format(
          "'{}' is the index of an inner loop; write a section, or collapse that loop", index));
    }
  });
}

std::string count_in(const std::optional<Written>& clause) {
  return clause ? "(long)" + enclosed(clause->text) : "0";
}

std::optional<Written> grain_in(const Clauses& clauses) {
  const std::vector<Written> schedule = clauses.list("schedule");
  if (!schedule.empty() &&
      (schedule.size() > 2 ||
       !is_one_of(schedule[0].text, {"static", "dynamic", "guided", "auto", "runtime"}))) {
    schedule[0].fail(
        "'schedule' takes static, dynamic, guided, auto or runtime, and may have a chunk size");
  }
  if (clauses.has("grainsize") && clauses.has("num_tasks")) {
    clauses.name_of("num_tasks")->fail("'num_tasks' contradicts 'grainsize'");
  }
  return schedule.size() > 1 ? schedule[1]
                             : clauses.value(clauses.has("chunksize") ? "chunksize" : "grainsize");
}

}  // namespace

void translate_inline_task(Context& context, const Clauses& clauses) {
  const Body body = body_after(context, clauses);
  const Task task(context, clauses, body);
  Code opening;
  opening.open();
  opening.add(task.opening);
  Code closing = task.closing;
  closing.close();
  clauses.directive->file->replace(*clauses.directive, opening);
  body.statement->file->close(end_of_statement(*body.statement), closing);
}

void translate_loop(Context& context, const Clauses& clauses, bool is_worksharing) {
  Body body = body_after(context, clauses);
  const CountedLoop loop(context.tree(), *body.statement);
  const std::size_t number = Task::next_number(context);
  body.loop = &loop;
  body.shares_by_default = is_worksharing;
  body.firstprivate = {fmt::format("heddle_first_{}", number),
                       fmt::format("heddle_end_{}", number)};
  make_indices_private(context, clauses, body);
  find_collapsed_loops(context, clauses, body);

  Code opening;
  Code closing;
  opening.open();
  opening.add("struct heddle_ompss_loop heddle_loop_{};", number);
  opening.add("heddle_ompss_cut(&heddle_loop_{}, {}, {}, {}, {}, {}, {:d});", number, loop.first(),
              loop.bound(), loop.step(), count_in(grain_in(clauses)),
              count_in(clauses.value("num_tasks")), is_worksharing);
  opening.add("while (heddle_ompss_next_chunk(&heddle_loop_{})) {{", number);
  opening.add(
      "const long heddle_first_{0} = heddle_loop_{0}.first, heddle_end_{0} = heddle_loop_{0}.end;",
      number);
  for (const Written& name : clauses.list("lastprivate")) {
    const std::string last = fmt::format("heddle_last_{}_{}", name.text, number);
    opening.add("__typeof__({0})* {1} = heddle_loop_{2}.is_last ? &{0} : NULL;", name.text, last,
                number);
    closing.add("if ({0} != NULL) {{ *{0} = {1}; }}", last, name.text);
    body.firstprivate.emplace_back(name.text);
    body.firstprivate.push_back(last);
  }
  const Task task(context, clauses, body);
  opening.add(task.opening);
  loop.set_range(body.firstprivate[0], body.firstprivate[1]);
  closing.add(task.closing);
  closing.close();
  if (!clauses.has("nowait") && !clauses.has("nogroup")) {
    closing.add("heddle_ompss_{}();", is_worksharing ? "end_worksharing" : "taskwait");
  }
  closing.close();
  clauses.directive->file->replace(*clauses.directive, opening);
  body.statement->file->close(end_of_statement(*body.statement), closing);
}

void translate_taskwait(Context& context, const Directive& directive) {
  context.tree().require_own_statement(directive);
  Clauses clauses;
  clauses.read(directive, on_taskwait);
  Code code;
  if (clauses.accesses.empty()) {
    code.add("heddle_ompss_taskwait{}();", clauses.has("noflush") ? "_noflush" : "");
  } else {
    code.open();
    code.add("struct heddle_ompss_task heddle_awaited;");
    code.add("heddle_ompss_begin(&heddle_awaited, NULL);");
    for (const Access& access : clauses.accesses) {
      const Region region =
          Region::of(access, context.tree(), context.tree().position_of(directive));
      code.add(
          region.describe("heddle_awaited",
                          access.mode + (clauses.has("noflush") ? " | HEDDLE_ORDERING_ONLY" : "")));
    }
    code.add("heddle_ompss_taskwait_on(&heddle_awaited);");
    code.close();
  }
  directive.file->replace(directive, code);
}

}  // namespace heddle::directives::ompss
