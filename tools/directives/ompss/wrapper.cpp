#include "ompss/wrapper.hpp"

#include <heddle/detail/ompss.h>

#include <algorithm>
#include <utility>

#include "ompss/kernels.hpp"
#include "ompss/task.hpp"

namespace heddle::directives::ompss {
namespace {

using Function = FunctionTasks::Function;

bool is_template_parameter(const Node* node) {
  return node->kind == CXCursor_TemplateTypeParameter ||
         node->kind == CXCursor_NonTypeTemplateParameter ||
         node->kind == CXCursor_TemplateTemplateParameter;
}

CXCursor past_linkage(CXCursor scope) {
  return scope.kind == CXCursor_LinkageSpec ? past_linkage(clang_getCursorSemanticParent(scope))
                                            : scope;
}

bool is_member(const Node& function) {
  const CXCursorKind kind = scope_of(function.cursor).kind;
  return kind != CXCursor_TranslationUnit && kind != CXCursor_Namespace;
}

std::size_t end_of_declaration(const Node& function) {
  if (!function.children.empty() && clang_isStatement(function.children.back()->kind) != 0) {
    return function.span.end;
  }
  const Tokens rest = function.file->tokens_from(function.span.end);
  return rest[std::min(find_outside_brackets(rest, {";"}), rest.size() - 1)].end;
}

/// What the first square brackets hold.
Tokens first_extent_in(Tokens declaration) {
  const Tokens brackets(std::ranges::find(declaration, "[", &Token::text), declaration.end());
  return brackets.empty() ? brackets : brackets.subspan(1, find_partner(brackets) - 1);
}

/// Whether the argument outlives the call, so that a reference to it may be kept.
bool names_an_object(CXCursor argument) {
  while (argument.kind == CXCursor_UnexposedExpr || argument.kind == CXCursor_ParenExpr) {
    const CXCursor outer = std::exchange(argument, clang_getNullCursor());
    const auto take = [](CXCursor child, CXCursor /*parent*/, CXClientData inner) {
      *static_cast<CXCursor*>(inner) = child;
      return CXChildVisit_Break;
    };
    clang_visitChildren(outer, take, &argument);
  }
  return argument.kind == CXCursor_DeclRefExpr || argument.kind == CXCursor_MemberRefExpr ||
         argument.kind == CXCursor_ArraySubscriptExpr ||
         clang_getCursorUnaryOperatorKind(argument) == CXUnaryOperator_Deref;
}

class Wrapper {
 public:
  Wrapper(Context& context, const Function& task, bool is_exact)
      : context_(context),
        task_(task),
        is_exact_(is_exact),
        function_(*task.declaration),
        parameters_(parameters_of(function_)) {
    for (const Variable& parameter : parameters_) {
      arguments_.push_back(parameter.name.empty()
                               ? fmt::format("heddle_unnamed_{}", arguments_.size())
                               : parameter.name);
    }
    for (const Function* version : versions()) {
      for (const std::string& processor : version->clauses.processors()) {
        implementations_.emplace_back(version, processor);
      }
    }
    if (implementations_.size() > HEDDLE_OMPSS_MOST_IMPLEMENTATIONS) {
      task.clauses.directive->fail({}, "a task may have at most 8 implementations");
    }
  }

  void write() {
    const Place origin = task_.clauses.directive->place_of();
    const Node& first = *context_.tree().declarations_of(function_.cursor).front();
    const Node* last = &function_;
    for (const Function* version : versions()) {
      last = version->declaration->order > last->order ? version->declaration : last;
    }
    const bool is_out_of_line = !SameEntity{}(
        past_linkage(clang_getCursorLexicalParent(last->cursor)), scope_of(last->cursor));
    last = is_out_of_line ? &first : last;
    Code prototype;
    if (!is_member(function_)) {
      prototype.add("{};", signature(first, true));
      const bool is_own = &first == &function_ && task_.clauses.directive->begin < first.span.begin;
      const std::size_t at = is_own ? task_.clauses.directive->begin : end_of_declaration(first);
      first.file->replace({at, at}, prototype, origin);
    }
    const std::size_t end = end_of_declaration(*last);
    last->file->replace({end, end}, definition(is_member(function_) ? &first : nullptr), origin);
  }

 private:
  [[nodiscard]] std::vector<const Function*> versions() const {
    std::vector<const Function*> all{&task_};
    all.insert(all.end(), task_.alternatives.begin(), task_.alternatives.end());
    return all;
  }

  /// A default argument belongs to the first declaration.
  [[nodiscard]] std::string declaration_of(std::size_t at, const Node* with_defaults_of) const {
    std::string text = parameters_[at].declaration(false);
    if (!context_.is_c() && parameters_[at].type.kind == CXType_VariableArray) {
      const std::vector<Token> tokens = tokenise(text);
      const Span extent = span_of(first_extent_in(tokens));
      text.erase(extent.begin, extent.end - extent.begin);
    }
    if (parameters_[at].name.empty()) {
      text = fmt::format(
          fmt::runtime(text.find_first_of("([") != std::string::npos ? "__typeof__({}) {}"
                                                                     : "{} {}"),
          text, arguments_[at]);
    }
    if (with_defaults_of != nullptr) {
      const Variable original = parameters_of(*with_defaults_of).at(at);
      text += original.declaration(true).substr(original.declaration(false).size());
    }
    return text;
  }

  [[nodiscard]] std::string signature(const Node& first, bool has_defaults) const {
    std::vector<std::string> declarations;
    for (std::size_t at = 0; at < parameters_.size(); ++at) {
      const bool is_prototyped = parameters_of(first).size() == parameters_.size();
      declarations.push_back(declaration_of(at, has_defaults && is_prototyped ? &first : nullptr));
    }
    std::vector<std::string> template_parameters;
    for (const Node* child : function_.children) {
      if (is_template_parameter(child)) {
        const Tokens tokens = child->file->tokens_in(child->span);
        template_parameters.push_back(joined(
            tokens.first(has_defaults ? tokens.size() : find_outside_brackets(tokens, {"="}))));
      }
    }
    const bool has_object = is_member(function_) && clang_CXXMethod_isStatic(function_.cursor) == 0;
    return fmt::format(
        "{}{}__attribute__((unused)) void {}({}){}",
        template_parameters.empty()
            ? ""
            : fmt::format("template <{}> ", fmt::join(template_parameters, ", ")),
        has_object ? "" : "static ", wrapper_name(name_of(function_.cursor), is_exact_),
        declarations.empty() ? "void" : fmt::to_string(fmt::join(declarations, ", ")),
        clang_CXXMethod_isConst(function_.cursor) != 0 ? " const" : "");
  }

  /// A reference to const is copied if it is to plain data, or if some call gives it a temporary.
  [[nodiscard]] bool keeps_reference(std::size_t at) const {
    const Variable& parameter = parameters_[at];
    const bool may_be_temporary =
        parameter.is_const() ||
        clang_getCanonicalType(clang_getCursorType(parameter.cursor)).kind ==
            CXType_RValueReference;
    const auto passes_object = [&](const Node* call) {
      return call != nullptr &&
             names_an_object(clang_Cursor_getArgument(call->cursor, static_cast<unsigned>(at)));
    };
    return parameter.is_reference &&
           (!may_be_temporary ||
            (!parameter.is_plain_data() && std::ranges::all_of(task_.calls, passes_object)));
  }

  [[nodiscard]] Body body() const {
    Body made{.position = Position::inside(function_),
              .uses = {},
              .processors = {},
              .name = name_of(function_.cursor)};
    made.uses.has_this = is_member(function_) && clang_CXXMethod_isStatic(function_.cursor) == 0;
    for (std::size_t at = 0; at < parameters_.size(); ++at) {
      made.uses.add(parameters_[at].cursor).has_address_taken = parameters_[at].is_reference;
      if (keeps_reference(at) && !parameters_[at].name.empty()) {
        made.shared.push_back(arguments_[at]);
      }
    }
    for (const auto& [version, processor] : implementations_) {
      made.processors.push_back(processor);
      made.uses.functions.push_back(version->declaration->cursor);
    }
    return made;
  }

  [[nodiscard]] Code call(const Function& version, const Bases& bases) const {
    std::vector<std::string> template_arguments;
    for (const Node* child : function_.children) {
      if (is_template_parameter(child) && version.declaration->kind == CXCursor_FunctionTemplate) {
        template_arguments.push_back(name_of(child->cursor));
      }
    }
    const std::string name =
        name_of(version.declaration->cursor) +
        (template_arguments.empty() ? ""
                                    : fmt::format("<{}>", fmt::join(template_arguments, ", ")));
    if (is_kernel(version.clauses)) {
      return launch(context_, {version.clauses, name, parameters_of(*version.declaration),
                               arguments_, bases});
    }
    std::vector<std::string> passed = arguments_;
    for (std::size_t at = 0; at < passed.size(); ++at) {
      if (clang_getCanonicalType(clang_getCursorType(parameters_[at].cursor)).kind ==
          CXType_RValueReference) {
        passed[at] = fmt::format("static_cast<decltype({0})&&>({0})", passed[at]);
      }
    }
    Code code;
    code.add("{}{}({});", is_exact_ ? name_of(scope_of(function_.cursor)) + "::" : "", name,
             fmt::join(passed, ", "));
    return code;
  }

  [[nodiscard]] Code definition(const Node* with_defaults_of) {
    const Task task(context_, task_.clauses, body());
    if (!task.keeps_devices()) {
      std::erase_if(implementations_, [](const auto& one) { return one.second != "HEDDLE_CPU"; });
    }
    Code code;
    code.add("{} {{", signature(with_defaults_of != nullptr ? *with_defaults_of : function_,
                                with_defaults_of != nullptr));
    code.add(task.opening);
    for (std::size_t at = 0; at < implementations_.size(); ++at) {
      if (implementations_.size() > 1) {
        code.add("if (heddle_ompss_implementation() == {}) {{", at);
      } else {
        code.open();
      }
      code.add(call(*implementations_[at].first, task.bases()));
      code.close();
    }
    code.add(task.closing);
    code.close();
    return code;
  }

  Context& context_;
  const Function& task_;
  const bool is_exact_;
  const Node& function_;
  const std::vector<Variable> parameters_;
  std::vector<std::string> arguments_;
  std::vector<std::pair<const Function*, std::string>>
      implementations_;  // Each with its processor.
};

}  // namespace

std::string wrapper_name(std::string_view function, bool is_exact) {
  return fmt::format("heddle_{}_{}", is_exact ? "exact" : "call", function);
}

std::vector<Variable> parameters_of(const Node& function) {
  std::vector<Variable> all;
  for (const Node* child : function.children) {
    if (child->kind == CXCursor_ParmDecl) {
      all.emplace_back(child->cursor);
    }
  }
  return all;
}

CXCursor scope_of(CXCursor function) {
  return past_linkage(clang_getCursorSemanticParent(function));
}

void write_wrapper(Context& context, const Function& task) {
  Wrapper(context, task, false).write();
  if (task.has_exact_calls) {
    Wrapper(context, task, true).write();
  }
}

void check_regions(const Context& context, const Function& task) {
  for (const Access& access : task.clauses.accesses) {
    static_cast<void>(Region::of(access, context.tree(), Position::inside(*task.declaration)));
  }
}

void drop_variable_extents(const Tree& tree) {
  tree.root().for_each([](const Node& node) {
    if (node.kind == CXCursor_ParmDecl && node.file != nullptr &&
        Variable(node.cursor).type.kind == CXType_VariableArray) {
      if (const Tokens extent = first_extent_in(node.file->tokens_in(node.span)); !extent.empty()) {
        node.file->replace(span_of(extent), "");
      }
    }
  });
}

}  // namespace heddle::directives::ompss
