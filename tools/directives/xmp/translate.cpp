#include "xmp/translate.hpp"

#include <algorithm>

#include "xmp/assignments.hpp"
#include "xmp/declarations.hpp"
#include "xmp/loop_writer.hpp"
#include "xmp/references.hpp"

namespace heddle::directives::xmp {
namespace {

/// The directives that are statements of their own. Only `reflect` really runs asynchronously.
class Standalone {
 public:
  Standalone(const Names& names, const Directive& directive)
      : names_(names), directive_(directive), items_(directive) {}

  [[nodiscard]] static bool takes(std::string_view name) {
    return is_one_of(name, {"reflect", "reduction", "bcast", "barrier", "wait_async"});
  }

  Code translate() {
    if (directive_.name == "reflect") {
      reflect();
    } else if (directive_.name == "reduction") {
      reduce();
    } else if (directive_.name == "bcast") {
      broadcast();
    } else if (directive_.name == "barrier") {
      code_.add("heddle_xmp_barrier({});", take_nodes("on"));
    } else {
      for (const Subscript& number : require_list("the numbers to wait for").subscripts) {
        code_.add("heddle_xmp_wait_async({});", names_.as_long(directive_, number.text));
      }
      static_cast<void>(
          take_nodes("on"));  // A node that has started nothing has nothing to wait for.
    }
    items_.require_end();
    return code_;
  }

 private:
  std::string take_nodes(std::string_view keyword) {
    return names_.reference(directive_, items_.take_after(keyword));
  }

  Item require_list(std::string_view what) {
    const std::optional<Item> list = items_.take_list();
    if (!list || !list->is_round) {
      items_.fail_here(fmt::format("expected {}, in round brackets", what));
    }
    return *list;
  }

  /// With or without brackets.
  std::vector<std::string_view> take_variables() {
    std::vector<std::string_view> all;
    if (const std::optional<Item> list = items_.take_list()) {
      std::ranges::transform(list->subscripts, std::back_inserter(all), &Subscript::text);
    } else {
      std::ranges::transform(items_.take_names(), std::back_inserter(all), &Item::text);
    }
    return all;
  }

  void reflect() {
    const std::vector<std::string_view> arrays = take_variables();
    std::optional<Item> width;
    bool is_orthogonal = false;
    std::string async = "NULL";
    for (int round = 0; round < 3; ++round) {  // The clauses come in any order.
      width = width ? width : items_.take("width");
      is_orthogonal = is_orthogonal || items_.take("orthogonal");
      async = async != "NULL" ? async : take_async(names_, items_);
    }
    for (const std::string_view name : arrays) {
      const Array& array = names_.array(directive_, name);
      if (array.last_directive == array.aligned_by) {
        directive_.fail(name, fmt::format("'{}' has no shadow", name));
      }
      if (width && width->subscripts.size() != array.ties.size()) {
        directive_.fail(width->text,
                        fmt::format("expected {} widths, one for each dimension of '{}'",
                                    array.ties.size(), name));
      }
      std::vector<std::string> widths;
      for (const Subscript& one : width ? width->subscripts : std::vector<Subscript>()) {
        widths.push_back(width_of(names_, directive_, one));
      }
      code_.add("heddle_xmp_reflect({}, {}, {:d}, {});", array.handle(),
                width ? fmt::format("(struct heddle_xmp_width[]){{{}}}", fmt::join(widths, ", "))
                      : "NULL",
                is_orthogonal, async);
    }
  }

  void reduce() {
    const Item list = require_list("an operator and variables");
    const std::string nodes = take_nodes("on");
    static_cast<void>(take_async(names_, items_));
    for (const Reduction& reduction : Reduction::in(names_, directive_, list.inside)) {
      code_.add(reduction.reduce(nodes));
    }
  }

  void broadcast() {
    const std::vector<std::string_view> variables = take_variables();
    const std::string source = take_nodes("from");
    const std::string nodes = take_nodes("on");
    static_cast<void>(take_async(names_, items_));
    for (const std::string_view variable : variables) {
      const Data data = Data::of(names_, directive_, variable);
      code_.add("heddle_xmp_bcast({}, {}, {}, {});", nodes, source, data.address, data.bytes);
    }
  }

  const Names& names_;
  const Directive& directive_;
  Items items_;
  Code code_;
};

class Translator {
 public:
  explicit Translator(Unit& unit)
      : unit_(unit), names_(unit.tree()), declarations_(names_), loop_writer_(names_, loops_) {}

  bool run() {
    for (Directive* directive : unit_.directives) {
      directive->text = with_colons_apart(directive->text);
      faults_.attempt([&] { read(*directive); });
    }
    faults_.throw_if_any();  // A missing declaration would only cause more.
    rewrite_references(names_, loops_, faults_);
    auto loop = loops_.begin();
    for (const Directive* directive : unit_.directives) {
      const Loop* const own = directive->name == "loop" ? &*loop++ : nullptr;
      faults_.attempt([&] { own != nullptr ? loop_writer_.write(*own) : write(*directive); });
    }
    faults_.throw_if_any();
    loop_writer_.mark_independent_loops();
    declarations_.write();
    start_in_main(unit_.tree());
    return std::ranges::any_of(loops_, &Loop::has_threads);
  }

 private:
  void read(const Directive& directive) {
    if (unit_.reading.language != Language::c) {
      directive.fail({}, "XcalableMP is supported only in C");
    }
    if (is_one_of(directive.name, {"coarray", "image", "post", "wait", "lock", "unlock",
                                   "local_alias", "sync_all", "sync_memory"})) {
      directive.fail(
          {},
          fmt::format("'{}' belongs to the local view and its coarrays, which are not supported",
                      directive.name));
    }
    if (Declarations::takes(directive.name)) {
      declarations_.read(directive);
    } else if (directive.name == "loop") {
      loops_.emplace_back(names_, directive, loops_.size());
    } else if (!Standalone::takes(directive.name) &&
               !is_one_of(directive.name, {"template_fix", "gmove", "array", "task", "tasks"})) {
      directive.fail({}, fmt::format("unknown directive 'xmp {}'", directive.name));
    }
  }

  void write(const Directive& directive) {
    if (directive.name == "gmove") {
      translate_gmove(names_, directive);
    } else if (directive.name == "array") {
      translate_array(names_, directive);
    } else if (directive.name == "task") {
      write_task(directive);
    } else if (directive.name == "tasks") {  // Each node goes to its own task anyway.
      Items(directive).require_end();
      static_cast<void>(names_.tree.statement_after(directive));
      directive.file->replace(directive, {});
    } else if (!Declarations::takes(directive.name)) {
      names_.tree.require_own_statement(directive);
      Code code{{"{", "HEDDLE_XMP_HERE;"}};
      code.add(directive.name == "template_fix" ? declarations_.template_fix(directive)
                                                : Standalone(names_, directive).translate());
      code.close();
      directive.file->replace(directive, code);
    }
  }

  void write_task(const Directive& directive) {
    Items items(directive);
    const Item on = items.require_after("on");
    items.take("nocomm");  // A hint: a communicator is made only when one is needed.
    items.require_end();
    const Node& statement = names_.tree.statement_after(directive);
    Code code{{"{", "HEDDLE_XMP_HERE;"}};
    code.add("HEDDLE_XMP_TASK(heddle_runs_{}, {});", directive.begin,
             names_.reference(directive, on));
    code.add("if (heddle_runs_{}) {{", directive.begin);
    directive.file->replace(directive, code);
    statement.file->close(end_of_statement(statement), Code{{"}", "}"}});
  }

  Unit& unit_;
  Names names_;
  Declarations declarations_;
  std::deque<Loop> loops_;
  LoopWriter loop_writer_;
  Faults faults_;
};

}  // namespace

bool translate(Unit& unit) { return Translator(unit).run(); }

}  // namespace heddle::directives::xmp
