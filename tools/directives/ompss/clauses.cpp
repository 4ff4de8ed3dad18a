#include "ompss/clauses.hpp"

#include <algorithm>
#include <map>

#include "operations.hpp"
#include "tokens.hpp"

namespace heddle::directives::ompss {
namespace {

using Role = Access::Role;

enum class Takes { nothing, one, several, names };

struct Rule {
  Takes takes;
  unsigned constructs;
};

constexpr unsigned on_loops = on_taskloop | on_for;
constexpr unsigned on_tasks = on_task | on_loops;
constexpr unsigned on_devices = on_task | on_target;

const std::map<std::string_view, Rule> rules{
    {"shared", {Takes::names, on_tasks}},
    {"firstprivate", {Takes::names, on_tasks}},
    {"private", {Takes::names, on_tasks}},
    {"lastprivate", {Takes::names, on_loops}},
    {"default", {Takes::one, on_tasks}},
    {"label", {Takes::one, on_tasks}},
    {"priority", {Takes::one, on_tasks}},
    {"if", {Takes::one, on_task | on_taskloop}},
    {"final", {Takes::one, on_task | on_taskloop}},
    {"node", {Takes::one, on_task | on_taskloop}},
    {"wait", {Takes::nothing, on_task | on_taskloop}},
    {"device", {Takes::names, on_devices}},
    {"copy_deps", {Takes::nothing, on_tasks | on_target}},
    {"no_copy_deps", {Takes::nothing, on_tasks | on_target}},
    {"implements", {Takes::one, on_devices}},
    {"ndrange", {Takes::several, on_devices}},
    {"grid", {Takes::several, on_devices}},
    {"shmem", {Takes::one, on_devices}},
    {"file", {Takes::one, on_devices}},
    {"name", {Takes::one, on_devices}},
    {"grainsize", {Takes::one, on_taskloop}},
    {"chunksize", {Takes::one, on_taskloop}},
    {"num_tasks", {Takes::one, on_taskloop}},
    {"nogroup", {Takes::nothing, on_taskloop}},
    {"schedule", {Takes::several, on_for}},
    {"nowait", {Takes::nothing, on_for}},
    {"collapse", {Takes::one, on_loops}},
    {"noflush", {Takes::nothing, on_taskwait}},
    // Hints, which cannot change a result.
    {"untied", {Takes::nothing, on_tasks}},
    {"tied", {Takes::nothing, on_tasks}},
    {"mergeable", {Takes::nothing, on_tasks}},
    {"cost", {Takes::one, on_tasks}},
    {"simd", {Takes::nothing, on_loops}},
    {"for", {Takes::nothing, on_taskloop}},
};

struct Direction {
  std::string_view mode;
  Role role;
  unsigned constructs;
};

constexpr unsigned on_ordered = on_tasks | on_taskwait;

const std::map<std::string_view, Direction> directions{
    {"in", {"HEDDLE_IN", Role::dependence, on_ordered}},
    {"input", {"HEDDLE_IN", Role::dependence, on_ordered}},
    {"out", {"HEDDLE_OUT", Role::dependence, on_ordered}},
    {"output", {"HEDDLE_OUT", Role::dependence, on_ordered}},
    {"inout", {"HEDDLE_INOUT", Role::dependence, on_ordered}},
    {"on", {"HEDDLE_INOUT", Role::dependence, on_taskwait}},
    {"concurrent", {"HEDDLE_CONCURRENT", Role::dependence, on_tasks}},
    {"inoutset", {"HEDDLE_CONCURRENT", Role::dependence, on_tasks}},
    {"commutative", {"HEDDLE_COMMUTATIVE", Role::dependence, on_tasks}},
    {"mutexinoutset", {"HEDDLE_COMMUTATIVE", Role::dependence, on_tasks}},
    {"weakin", {"HEDDLE_IN", Role::weak, on_tasks}},
    {"weakout", {"HEDDLE_OUT", Role::weak, on_tasks}},
    {"weakinout", {"HEDDLE_INOUT", Role::weak, on_tasks}},
    {"weakconcurrent", {"HEDDLE_INOUT", Role::weak, on_tasks}},
    {"weakcommutative", {"HEDDLE_INOUT", Role::weak, on_tasks}},
    {"copy_in", {"HEDDLE_IN", Role::copy, on_tasks | on_target}},
    {"copy_out", {"HEDDLE_OUT", Role::copy, on_tasks | on_target}},
    {"copy_inout", {"HEDDLE_INOUT", Role::copy, on_tasks | on_target}},
};

class ClauseReader {
 public:
  ClauseReader(Clauses& clauses, const Directive& directive, Construct construct,
               const Phrase& clause)
      : clauses_(clauses),
        directive_(directive),
        construct_(construct),
        name_(clause.parts.front().text),
        arguments_(clause.find(Part::arguments)) {}

  void read() {
    if (directions.contains(name_)) {
      add_accesses(name_, parse(Form::regions), {});
    } else if (name_ == "depend") {
      read_depend();
    } else if (is_one_of(name_, {"reduction", "weakreduction"})) {
      read_reduction();
    } else if (rules.contains(name_)) {
      read_other(rules.at(name_));
    } else if (construct_ == on_target &&
               is_one_of(name_, {"map", "data", "enter", "exit", "update", "teams", "parallel"})) {
      directive_.fail(name_,
                      "OpenMP's offloading is not supported with --ompss, where 'target' describes "
                      "the next task");
    } else if (is_one_of(name_,
                         {"onready", "ordered", "detach", "in_reduction", "affinity", "linear"})) {
      directive_.fail(name_, fmt::format("the clause '{}' is not supported", name_));
    } else {
      directive_.fail(name_, fmt::format("unknown clause '{}' on '{}'", name_, directive_.name));
    }
  }

 private:
  void require_place(std::string_view name, unsigned constructs) const {
    if ((constructs & construct_) == 0) {
      directive_.fail(name, fmt::format("'{}' is not a clause of '{}'", name, directive_.name));
    }
  }

  [[nodiscard]] std::vector<Phrase> parse(Form form) const {
    if (arguments_ == nullptr) {
      directive_.fail(name_, fmt::format("'{}' needs its arguments, in brackets", name_));
    }
    return directive_.parse(form, arguments_->text);
  }

  void add_accesses(std::string_view name, std::span<const Phrase> items,
                    std::span<const Phrase> iterators) {
    const Direction& direction = directions.at(name);
    require_place(name, direction.constructs);
    for (const Phrase& item : items) {
      clauses_.accesses.push_back({.written = {&directive_, item.text},
                                   .item = item,
                                   .mode = std::string(direction.mode),
                                   .role = direction.role,
                                   .is_openmps = name_ == "depend",
                                   .iterators = {iterators.begin(), iterators.end()}});
    }
  }

  void read_depend() {
    const std::vector<Phrase> parts = parse(Form::depend);
    const auto kind = std::ranges::find(parts, Part::word, &Phrase::part);
    if (!directions.contains(kind->text) || kind->text.starts_with("copy") || kind->text == "on") {
      directive_.fail(kind->text, fmt::format("unknown kind of dependence '{}'", kind->text));
    }
    add_accesses(kind->text, {kind + 1, parts.end()}, {parts.begin(), kind});
  }

  void read_reduction() {
    require_place(name_, on_tasks);
    const std::vector<Phrase> parts = parse(Form::reduction);
    const std::string operation = operation_for(parts.front().text);
    if (operation.empty()) {
      directive_.fail(parts.front().text,
                      "a reduction's operator must be one of + - * & | ^ && || min max");
    }
    for (const Phrase& variable : std::span(parts).subspan(1)) {
      if (variable.parts.size() > 1) {
        directive_.fail(variable.parts[1].text, "an OmpSs reduction has no location variables");
      }
      const bool is_weak = name_ == "weakreduction";
      clauses_.accesses.push_back({.written = {&directive_, variable.text},
                                   .item = variable.parts.front(),
                                   .mode = "HEDDLE_INOUT",
                                   .role = is_weak ? Role::weak : Role::dependence,
                                   .operation = is_weak ? "" : operation,
                                   .is_openmps = directive_.sentinel == "omp"});
    }
  }

  void read_other(const Rule& rule) {
    require_place(name_, rule.constructs);
    if (rule.takes != Takes::names && rule.takes != Takes::nothing && clauses_.has(name_)) {
      directive_.fail(name_, fmt::format("'{}' is given twice", name_));
    }
    if (rule.takes == Takes::nothing && arguments_ != nullptr) {
      directive_.fail(name_, fmt::format("'{}' takes no arguments", name_));
    }
    Clauses::Clause& added = clauses_.others.emplace_back(Written{&directive_, name_});
    if (name_ == "label" && arguments_ != nullptr) {  // Programs put any words there.
      added.arguments.push_back({&directive_, arguments_->text});
      return;
    }
    for (const Phrase& argument :
         rule.takes == Takes::nothing ? std::vector<Phrase>() : parse(Form::expressions)) {
      if (rule.takes == Takes::one && !added.arguments.empty()) {
        directive_.fail(argument.text, fmt::format("'{}' takes one argument", name_));
      }
      if (rule.takes == Takes::names && enclosed(argument.text) != argument.text) {
        directive_.fail(argument.text, fmt::format("'{}' takes plain names", name_));
      }
      added.arguments.push_back({&directive_, argument.text});
    }
  }

  Clauses& clauses_;
  const Directive& directive_;
  Construct construct_;
  std::string_view name_;
  const Phrase* arguments_;
};

}  // namespace

void Clauses::read(const Directive& given, Construct construct) {
  directive = &given;
  has_target_line = has_target_line || construct == on_target;
  for (const Phrase& clause : given.parse(Form::clauses, given.text)) {
    ClauseReader(*this, given, construct, clause).read();
  }
  if (has("copy_deps") && has("no_copy_deps")) {
    name_of("no_copy_deps")->fail("'no_copy_deps' contradicts 'copy_deps'");
  }
  if (const auto sharing = value("default");
      sharing && !is_one_of(sharing->text, {"shared", "firstprivate", "private", "none"})) {
    sharing->fail("'default' takes shared, firstprivate, private or none");
  }
  static_cast<void>(processors());
}

std::optional<Written> Clauses::name_of(std::string_view clause) const {
  const auto found =
      std::ranges::find(others, clause, [](const Clause& one) { return one.name.text; });
  return found != others.end() ? std::optional(found->name) : std::nullopt;
}

std::vector<Written> Clauses::list(std::string_view clause) const {
  std::vector<Written> all;
  for (const auto& [name, arguments] : others) {
    if (name.text == clause) {
      all.insert(all.end(), arguments.begin(), arguments.end());
    }
  }
  return all;
}

std::optional<Written> Clauses::value(std::string_view clause) const {
  const std::vector<Written> all = list(clause);
  return all.empty() ? std::nullopt : std::optional(all.front());
}

bool Clauses::lists(std::string_view clause, std::string_view variable) const {
  return std::ranges::count(list(clause), variable, &Written::text) > 0;
}

std::vector<std::string> Clauses::processors() const {
  static const std::map<std::string, std::string> known{{"smp", "HEDDLE_CPU"},
                                                        {"cuda", "HEDDLE_CUDA"},
                                                        {"gpu", "HEDDLE_CUDA"},
                                                        {"opencl", "HEDDLE_OPENCL"}};
  std::vector<std::string> all;
  for (const Written& device : list("device")) {
    const auto found = known.find(in_lower_case(device.text));
    if (found == known.end()) {
      device.fail(
          fmt::format("the device '{}' is not supported; use smp, cuda or opencl", device.text));
    }
    if (std::ranges::count(all, found->second) == 0) {
      all.push_back(found->second);
    }
  }
  return all.empty() ? std::vector<std::string>{"HEDDLE_CPU"} : all;
}

bool Clauses::copies_dependences() const {
  const bool has_own_copies = std::ranges::count(accesses, Role::copy, &Access::role) > 0;
  return has("copy_deps") || (!has("no_copy_deps") && !has_own_copies);
}

bool Clauses::asks_for_copies() const {
  return has("copy_deps") || std::ranges::count(accesses, Role::copy, &Access::role) > 0 ||
         ((has_target_line || has("device") || has("node")) && !has("no_copy_deps"));
}

}  // namespace heddle::directives::ompss
