#include "ompss/functions.hpp"

#include <algorithm>

#include "ompss/kernels.hpp"
#include "ompss/wrapper.hpp"

namespace heddle::directives::ompss {
namespace {

/// The call that it is the function of, or null.
const Node* call_of(const Node& name) {
  const Node* callee = &name;
  while (callee->parent->kind == CXCursor_UnexposedExpr ||
         callee->parent->kind == CXCursor_ParenExpr) {
    callee = callee->parent;
  }
  const Node* const user = callee->parent;
  return user->kind == CXCursor_CallExpr && user->children.front() == callee ? user : nullptr;
}

/// The parser gives only the start of an expression that depends on a template's arguments.
bool may_name(Tokens from, const std::string& function) {
  const Tokens expression = from.first(find_outside_brackets(from, {";", ",", "{", "}", ")"}));
  for (std::size_t at = 0; at + 1 < expression.size(); ++at) {
    if (expression[at].text == function && is_one_of(expression[at + 1].text, {"(", "<"}) &&
        (at == 0 || is_one_of(expression[at - 1].text, {".", "->", "::", "template"}))) {
      return true;
    }
  }
  return false;
}

void check_signature(const Node& declaration, const Clauses& clauses) {
  const Directive& directive = *clauses.directive;
  const std::string name = name_of(declaration.cursor);
  if (enclosed(name) != name || declaration.kind == CXCursor_Constructor) {
    directive.fail({}, "an operator, a constructor or a destructor cannot be a task");
  }
  if (clang_getCanonicalType(clang_getCursorResultType(declaration.cursor)).kind != CXType_Void) {
    directive.fail(
        {},
        fmt::format("the task '{}' must return void, since its caller does not wait for it", name));
  }
  const Tokens tokens = declaration.file->tokens_in(declaration.span);
  if (std::ranges::count(tokens.first(find_outside_brackets(tokens, {"{"})), "...", &Token::text) >
      0) {
    directive.fail({}, fmt::format("the task '{}' must have a fixed number of parameters", name));
  }
  const std::vector<std::string> processors = clauses.processors();
  if (is_kernel(clauses) && (processors.size() != 1 || processors[0] == "HEDDLE_CPU")) {
    directive.fail({}, "a kernel with 'ndrange' needs one device, cuda or opencl");
  }
  if (!is_kernel(clauses) && std::ranges::count(processors, "HEDDLE_OPENCL") > 0) {
    clauses.name_of("device")->fail("an OpenCL task must be a kernel's declaration, with ndrange");
  }
}

bool have_same_parameters(const Node& one, const Node& other) {
  const auto is_alike = [](const Variable& first, const Variable& second) {
    const bool is_value =
        first.sort != Variable::Sort::pointer && first.sort != Variable::Sort::dependent;
    return first.sort == second.sort &&
           (!is_value || (first.type.kind == second.type.kind &&
                          clang_Type_getSizeOf(first.type) == clang_Type_getSizeOf(second.type)));
  };
  return std::ranges::equal(parameters_of(one), parameters_of(other), is_alike);
}

}  // namespace

const Node* FunctionTasks::function_after(const Directive& directive) const {
  const Position position = context_.tree().position_of(directive);
  if (position.within->is_function() && position.within->kind == CXCursor_FunctionTemplate) {
    return position.within;  // It stands after `template <...>`.
  }
  const Node* next = position.next;
  while (next != nullptr &&
         (next->kind == CXCursor_LinkageSpec || next->kind == CXCursor_DeclStmt) &&
         next->children.size() == 1) {
    next = next->children.front();
  }
  if (next != nullptr && next->is_function() && position.is_in_function() &&
      next->parent->kind == CXCursor_DeclStmt) {
    directive.fail({}, "declare a function task outside any function");
  }
  return next != nullptr && next->is_function() ? next : nullptr;
}

void FunctionTasks::add(const Node& declaration, Clauses clauses, bool is_task) {
  check_signature(declaration, clauses);
  if (const auto earlier = tasks_.find(declaration.cursor); earlier != tasks_.end()) {
    const Directive& first = *earlier->second->clauses.directive;
    if (!std::ranges::equal(tokenise(first.text), tokenise(clauses.directive->text), {},
                            &Token::text, &Token::text)) {
      warn(clauses.directive->place_of(),
           fmt::format("'{}' is already a task, and keeps the clauses of {}:{}",
                       name_of(declaration.cursor), first.place_of().file, first.place_of().line));
    }
    return;
  }
  Function& added = functions_.emplace_back(&declaration, std::move(clauses));
  if (is_task) {
    tasks_[declaration.cursor] = &added;
    context_.function_tasks[declaration.cursor] = true;
  }
}

/// In a template, a name may still stand for several functions.
FunctionTasks::Function* FunctionTasks::task_named_by(const Node& name) const {
  const CXCursor named = name.referenced();
  const unsigned count =
      named.kind == CXCursor_OverloadedDeclRef ? clang_getNumOverloadedDecls(named) : 0;
  std::vector<Function*> found;
  for (unsigned at = 0; at < std::max(count, 1U); ++at) {
    const auto task =
        tasks_.find(pattern_of(count > 0 ? clang_getOverloadedDecl(named, at) : named));
    if (task != tasks_.end()) {
      found.push_back(task->second);
    }
  }
  const auto [file, offset] = context_.tree().spelling_of(name);
  const auto is_namesake = [&](const auto& task) {
    return task.second->declaration->parent->kind != CXCursor_TranslationUnit &&
           may_name(file->tokens_from(offset), name_of(task.first));
  };
  const bool is_unknown = clang_Cursor_isNull(named) != 0 && file != nullptr &&
                          std::ranges::any_of(tasks_, is_namesake);
  if (is_unknown || (!found.empty() && found.size() < count)) {
    throw Fault(context_.tree().place_of(name),
                "whether this calls a task depends on a template's arguments; give the task a name "
                "of its own, or call it on a type that is known");
  }
  for (Function* other : std::span(found).subspan(found.empty() ? 0 : 1)) {
    other->calls.push_back(call_of(name));
  }
  return found.empty() ? nullptr : found.front();
}

void FunctionTasks::redirect(const Node& name, Function& task) {
  const std::string function = name_of(task.declaration->cursor);
  const auto [file, offset] = context_.tree().spelling_of(name);
  if (call_of(name) == nullptr) {
    warn(context_.tree().place_of(name),
         fmt::format("a call through this address of '{}' is not a task", function));
    return;
  }
  if (file == nullptr || file->tokens_from(offset).empty() ||
      file->tokens_from(offset)[0].text != function) {
    throw Fault(context_.tree().place_of(name),
                fmt::format("the name of the task '{}' must be written out where it is called, and "
                            "not pasted together or given by -D",
                            function));
  }
  const Tokens call = file->tokens_from(offset);
  if (call[std::min(find_outside_brackets(call, {"<<<", "(", ";"}), call.size() - 1)].text !=
      "<<<") {
    const Tokens before = file->tokens_in({0, offset});
    const bool is_exact = clang_CXXMethod_isVirtual(task.declaration->cursor) != 0 &&
                          !before.empty() && before.back().text == "::";
    task.has_exact_calls = task.has_exact_calls || is_exact;
    file->replace(span_of(call.first(1)), wrapper_name(function, is_exact));
    task.calls.push_back(call_of(name));
  }
}

void FunctionTasks::redirect_calls(Faults& faults) {
  context_.tree().root().for_each([&](const Node& node) {
    if (!tasks_.empty() &&
        (node.kind == CXCursor_DeclRefExpr || node.kind == CXCursor_MemberRefExpr)) {
      faults.attempt([&] {
        if (Function* const task = task_named_by(node)) {
          redirect(node, *task);
        }
      });
    }
  });
  context_.tree().root().for_each([&](const Node& node) {
    if (node.kind == CXCursor_UsingDeclaration && node.file != nullptr) {
      extend_using(node);
    }
  });
}

void FunctionTasks::extend_using(const Node& declaration) const {
  const CXCursor named = declaration.referenced();
  for (unsigned at = 0; at < clang_getNumOverloadedDecls(named); ++at) {
    const auto task = tasks_.find(pattern_of(clang_getOverloadedDecl(named, at)));
    if (task != tasks_.end() && !task->second->calls.empty()) {
      const Tokens words = declaration.file->tokens_in(declaration.span);
      declaration.file->insert(declaration.span.end,
                               fmt::format("; {}{}", joined(words.first(words.size() - 1)),
                                           wrapper_name(words.back().text)));
      return;
    }
  }
}

void FunctionTasks::link_alternative(const Function& alternative) {
  const Written wanted = *alternative.clauses.value("implements");
  const auto is_named = [&](const Function& other) {
    return &other != &alternative && name_of(other.declaration->cursor) == wanted.text &&
           tasks_.contains(other.declaration->cursor);
  };
  const auto task = std::ranges::find_if(functions_, [&](const Function& other) {
    return is_named(other) && have_same_parameters(*other.declaration, *alternative.declaration);
  });
  if (task == functions_.end()) {
    wanted.fail(
        fmt::format(fmt::runtime(std::ranges::any_of(functions_, is_named)
                                     ? "the task '{}' has other parameters than this function"
                                     : "there is no function task named '{}'"),
                    wanted.text));
  }
  if (!SameEntity{}(scope_of(task->declaration->cursor),
                    scope_of(alternative.declaration->cursor))) {
    wanted.fail("a function must be in the same namespace or class as the task that it implements");
  }
  if (task->calls.empty() && alternative.declaration->file == &context_.unit.main_file()) {
    warn(wanted.place(), fmt::format("only the calls of '{}' that see this directive can use it, "
                                     "and this file has none; move it to the header",
                                     wanted.text));
  }
  task->alternatives.push_back(&alternative);
}

void FunctionTasks::write_wrappers(Faults& faults) {
  for (const Function& function : functions_) {
    if (function.clauses.has("implements")) {
      faults.attempt([&] { link_alternative(function); });
    }
  }
  for (const Function& function : functions_) {
    faults.attempt([&] {
      function.calls.empty() ? check_regions(context_, function)
                             : write_wrapper(context_, function);
    });
  }
}

}  // namespace heddle::directives::ompss
