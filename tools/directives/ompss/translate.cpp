#include "ompss/translate.hpp"

#include <algorithm>
#include <utility>

#include "ompss/functions.hpp"
#include "ompss/kernels.hpp"
#include "ompss/statements.hpp"
#include "ompss/wrapper.hpp"

namespace heddle::directives::ompss {
namespace {

bool starts_with_word(const Directive& directive, std::initializer_list<std::string_view> words) {
  const std::vector<Token> tokens = tokenise(directive.text);
  return !tokens.empty() && is_one_of(tokens.front().text, words);
}

Construct construct_of(const Directive& directive) {
  if (directive.name == "for") {
    return on_for;
  }
  return directive.name == "taskloop" || starts_with_word(directive, {"for"}) ? on_taskloop
                                                                              : on_task;
}

/// The directive as OpenMP spells it.
std::string as_openmp(const Directive& directive) {
  return fmt::format("#pragma omp {} {}", directive.name, directive.text);
}

class Translator {
 public:
  Translator(Unit& unit, const KernelSources& sources)
      : context_{unit, sources}, functions_(context_) {}

  std::vector<std::filesystem::path> run() {
    for (const Directive* directive : context_.unit.directives) {
      faults_.attempt([&] { read(*directive); });
    }
    if (target_) {
      faults_.attempt([&] { end_lone_target(); });
    }
    functions_.redirect_calls(faults_);
    for (const Statement& statement : statements_) {
      faults_.attempt([&] { translate_statement(statement); });
    }
    functions_.write_wrappers(faults_);
    faults_.throw_if_any();
    finish_files();
    return context_.kernel_files;
  }

 private:
  struct Statement {
    const Directive* directive;
    std::optional<Clauses> clauses{};
  };

  [[nodiscard]] bool follows_target(const Directive& directive) const {
    const Directive& target = *target_->directive;
    const Tokens code = target.file->code_from(target.end);
    return target.file == directive.file &&
           (code.empty() || code.front().begin > directive.begin) &&
           is_one_of(directive.name, {"task", "taskloop", "for"});
  }

  /// Before a function it may say that this implements a task. Otherwise it marks device code,
  /// which needs nothing here.
  void end_lone_target() {
    const Clauses clauses = *std::exchange(target_, std::nullopt);
    const Node* const function = functions_.function_after(*clauses.directive);
    if (function != nullptr && clauses.has("implements")) {
      functions_.add(*function, clauses, false);
    } else if (context_.tree().position_of(*clauses.directive).is_in_function() ||
               is_kernel(clauses) || !clauses.accesses.empty()) {
      clauses.directive->fail({},
                              "with --ompss, 'target' must be followed by 'task'; OpenMP's "
                              "offloading is not supported");
    }
  }

  /// Function tasks come first, since the others need to know their calls.
  void read(const Directive& directive) {
    if (target_ && !follows_target(directive)) {
      faults_.attempt([&] { end_lone_target(); });
    }
    Clauses clauses = std::exchange(target_, std::nullopt).value_or(Clauses{});
    if (directive.name == "target") {
      clauses.read(directive, on_target);
      target_ = clauses;
      directive.file->replace(directive, {});
    } else if (is_one_of(directive.name, {"task", "taskloop"}) ||
               (directive.name == "for" && !is_in_region(directive))) {
      clauses.read(directive, construct_of(directive));
      const Node* const function =
          construct_of(directive) == on_task ? functions_.function_after(directive) : nullptr;
      if (function != nullptr) {
        functions_.add(*function, clauses, true);
        directive.file->replace(directive, {});
      } else {
        statements_.push_back({&directive, clauses});
      }
    } else {
      if (directive.name == "parallel") {
        context_.parallel_regions.insert(&context_.tree().statement_after(directive));
      }
      statements_.push_back({&directive});
    }
  }

  [[nodiscard]] bool is_in_region(const Directive& directive) const {
    const Node* const next = context_.tree().position_of(directive).next;
    return next != nullptr && next->enclosing([&](const Node& node) {
      return context_.parallel_regions.contains(&node);
    }) != nullptr;
  }

  void translate_statement(const Statement& statement) {
    const Directive& directive = *statement.directive;
    if (statement.clauses && construct_of(directive) == on_task) {
      translate_inline_task(context_, *statement.clauses);
    } else if (statement.clauses) {
      translate_loop(context_, *statement.clauses, directive.name == "for");
    } else if (directive.name == "taskwait") {
      translate_taskwait(context_, directive);
    } else if (is_one_of(directive.name, {"parallel", "single", "master", "masked", "taskgroup"})) {
      enclose_statement(directive);
    } else if (is_one_of(directive.name, {"register", "release", "taskyield", "assert"})) {
      accept_hint(directive);
    } else if (is_one_of(directive.name, {"barrier", "for", "critical", "atomic"})) {
      Code code;
      if (directive.name == "barrier") {
        context_.tree().require_own_statement(directive);
        code.add("heddle_ompss_taskwait();");
      }
      code.add("{}", as_openmp(directive));
      directive.file->replace(directive, code);
    } else {
      directive.fail({},
                     fmt::format("unknown directive '{} {}'", directive.sentinel, directive.name));
    }
  }

  /// A region is a real OpenMP team, in which one thread at a time may defer OmpSs tasks. Those
  /// are no siblings of the tasks before the region, which must therefore end first.
  void enclose_statement(const Directive& directive) {
    const Node& statement = context_.tree().statement_after(directive);
    Code opening;
    Code closing;
    if (directive.name == "taskgroup" && !directive.text.empty()) {
      directive.fail(directive.text,
                     "'taskgroup' takes no clauses here; put 'reduction' on the tasks");
    }
    if (directive.name == "taskgroup" || directive.name == "parallel") {
      opening.open();
      (directive.name == "taskgroup" ? closing : opening).add("heddle_ompss_taskwait();");
      closing.close();
    }
    if (directive.name != "taskgroup") {
      opening.add("{}", as_openmp(directive));
    }
    const bool is_one_thread = directive.name == "parallel"
                                   ? starts_with_word(directive, {"master", "masked"}) &&
                                         !mentions(directive.text, "taskloop")
                                   : directive.name != "taskgroup";
    if (mentions(directive.text, "taskloop")) {
      directive.fail({}, "put 'taskloop' on a line of its own");
    }
    if (is_one_thread) {
      opening.open();
      opening.add("HEDDLE_OMPSS_IN_TEAM(heddle_frame_{});", directive.begin);
      closing.close();
    }
    directive.file->replace(directive, opening);
    statement.file->close(end_of_statement(statement), closing);
  }

  /// None can change a result: regions need no registering, and a task releases them when it ends.
  void accept_hint(const Directive& directive) {
    if (directive.name == "release") {
      Clauses().read(directive, on_task);
    } else if (directive.name == "register") {
      const std::string_view text = directive.text;
      if (!text.starts_with('(') || !text.ends_with(')')) {
        directive.fail(text, "'register' needs its regions, in brackets");
      }
      static_cast<void>(directive.parse(Form::regions, text.substr(1, text.size() - 2)));
    } else if (directive.name == "assert") {
      warn(directive.place_of(),
           "Heddle has none of the settings of OmpSs-2's runtime, so this is not checked");
    } else if (!directive.text.empty()) {
      directive.fail(directive.text, "'taskyield' takes no clauses");
    }
    directive.file->replace(directive, {});
  }

  void finish_files() {
    SourceFile& main_file = context_.unit.main_file();
    if (!context_.is_c()) {
      drop_variable_extents(context_.tree());
    }
    for (SourceFile* file :
         context_.has_cuda_tasks ? context_.unit.files() : std::vector<SourceFile*>()) {
      add_streams(*file);
    }
    if (const Node* const body = context_.tree().body_of_main()) {
      body->file->insert(body->span.begin + 1, " HEDDLE_OMPSS_MAIN;");
    }
    if (context_.sites.empty()) {
      return;
    }
    Code preamble = context_.preamble;
    preamble.add("static struct heddle_ompss_site heddle_sites[] = {{");
    preamble.add(Code{context_.sites});
    preamble.add("}};");
    if (context_.has_cuda_tasks) {
      preamble.add("HEDDLE_OMPSS_FIND_CUDA(heddle_cuda)");
    }
    preamble.add("HEDDLE_OMPSS_ENROL(heddle_sites, {})",
                 context_.has_cuda_tasks ? "&heddle_cuda" : "NULL");
    main_file.begin_with(preamble);
  }

  Context context_;
  FunctionTasks functions_;
  Faults faults_;
  std::optional<Clauses> target_;  // Of a line that still waits for its task.
  std::vector<Statement> statements_;
};

}  // namespace

bool is_left_to_openmp(std::string_view name) {
  return is_one_of(name, {"atomic",        "begin", "cancel", "cancellation", "critical", "declare",
                          "end",           "error", "flush",  "loop",         "nothing",  "ordered",
                          "requires",      "scan",  "scope",  "section",      "sections", "simd",
                          "threadprivate", "tile",  "unroll"});
}

std::vector<std::filesystem::path> translate(Unit& unit, const KernelSources& sources) {
  return Translator(unit, sources).run();
}

}  // namespace heddle::directives::ompss
