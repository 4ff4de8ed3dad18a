#include "ompss/task.hpp"

#include <algorithm>
#include <utility>

namespace heddle::directives::ompss {
namespace {

using Role = Access::Role;

/// A literal stays as it is, and bare words become one.
std::string label_for(const Written& label) {
  const std::vector<Token> tokens = tokenise(label.text);
  const auto is_string = [](const Token& token) {
    return token.text.starts_with('"') && token.text.size() > 1;
  };
  return !tokens.empty() && std::ranges::all_of(tokens, is_string) ? joined(tokens)
                                                                   : quoted_for_c(joined(tokens));
}

}  // namespace

Task::Task(Context& context, const Clauses& clauses, Body given_body)
    : context_(context),
      clauses_(clauses),
      body_(std::move(given_body)),
      number_(next_number(context)),
      name_(fmt::format("heddle_task_{}", number_)),
      regions_(find_regions()),
      captures_(context, clauses, body_, regions_, number_) {
  place();
  add_site();
  describe();
  enclose_body();
}

std::vector<Region> Task::find_regions() const {
  std::vector<Region> all;
  for (const Access& access : clauses_.accesses) {
    const Region region = Region::of(access, context_.tree(), body_.position);
    if (body_.statement == nullptr && region.is_inside_root && region.is_one_object &&
        region.variable && region.variable->is_parameter() && !region.variable->is_reference &&
        access.written.text.find_first_of("[*>") == std::string_view::npos) {
      warn(access.written.place(),
           fmt::format("'{}' is the task's own copy of an argument, so it orders nothing; for what "
                       "a pointer points to, write *p or [n]p",
                       access.written.text));
    } else {
      all.push_back(region);
    }
  }
  return all;
}

/// If it cannot, its weak accesses order it as others do.
bool Task::runs_in_creator() const {
  const auto is_weak = [](const Access& access) { return access.role == Role::weak; };
  return std::ranges::any_of(clauses_.accesses, is_weak) && !clauses_.has("wait") &&
         !clauses_.has("final") && !clauses_.asks_for_copies() && !body_.has_device() &&
         std::ranges::none_of(clauses_.accesses, &Access::is_reduction);
}

/// A bare pointer is only a token: its value means nothing in another memory.
bool Task::is_copied(const Region& region) const {
  const bool is_token =
      region.is_whole && region.variable && region.variable->sort == Variable::Sort::pointer;
  const Role role = region.access->role;
  return region.access->is_reduction() ||
         (!(is_token && body_.has_device()) &&
          (role == Role::copy || (role == Role::dependence && clauses_.copies_dependences())));
}

const Region* Task::find_bases(bool for_copies) {
  bases_.emplace(context_, body_, number_);
  const Region* unfollowed = nullptr;
  for (const Region& region : regions_) {
    const bool is_reduction = region.access->is_reduction();
    if ((is_reduction || (for_copies && is_copied(region))) && !bases_->add(region)) {
      if (is_reduction) {
        region.access->written.fail(
            "the task's body cannot be made to use a private copy of this; reduce into a variable, "
            "or through a pointer of its own");
      }
      unfollowed = &region;
    }
  }
  return unfollowed;
}

void Task::place() {
  const bool asks_to_move = body_.has_device() || clauses_.asks_for_copies();
  const Region* const unfollowed = find_bases(asks_to_move);
  if (unfollowed != nullptr && body_.has_device()) {
    const bool can_stay = std::ranges::count(body_.processors, "HEDDLE_CPU") > 0;
    if (can_stay || !unfollowed->is_whole) {
      warn(unfollowed->access->written.place(),
           fmt::format("the task's body cannot be given a device's copy of '{}', so {}",
                       unfollowed->access->written.text,
                       can_stay ? "it runs only on the CPUs"
                                : "that is not copied, and must be in managed memory"));
    }
    if (can_stay) {
      std::erase_if(body_.processors, [](const std::string& kind) { return kind != "HEDDLE_CPU"; });
    }
  }
  if (asks_to_move) {
    stays_because_ = reason_to_stay(unfollowed);
    may_leave_ = !stays_because_;
  }
  if (!may_leave_ && !body_.has_device()) {
    find_bases(false);
  }
}

std::optional<std::string> Task::reason_to_stay(const Region* unfollowed) {
  const auto lacks = [](std::string_view name) {
    return fmt::format("it uses '{}', which no clause copies", name);
  };
  if (unfollowed != nullptr) {
    return fmt::format("its body cannot be given a copy of '{}'", unfollowed->access->written.text);
  }
  if (body_.uses.has_this) {
    return lacks("this");
  }
  if (const std::optional<Written> last = clauses_.value("lastprivate")) {
    return lacks(last->text);
  }
  for (const Use& use : body_.uses.variables) {
    const Variable& variable = use.variable;
    const bool is_base = bases_->number_of(variable.name) != 0;
    const bool is_constant = !variable.is_automatic() && !context_.globals.is_state(variable);
    if (is_constant || captures_.is_private(variable)) {
      continue;
    }
    if (!is_base && (captures_.is_shared(variable) || variable.sort == Variable::Sort::pointer)) {
      return lacks(variable.name);
    }
    if (!variable.has_portable_elements()) {
      return fmt::format("'{}' may hold addresses", variable.name);
    }
  }
  for (const CXCursor function : body_.uses.functions) {
    if (const std::optional<std::string> global = context_.globals.state_used_by(function)) {
      return fmt::format("'{}' uses the global '{}', which no clause can copy for it",
                         name_of(function), *global);
    }
  }
  return captures_.are_plain_data() ? std::nullopt
                                    : std::optional("a value that it captures is not plain data");
}

void Task::add_site() {
  std::vector<std::string_view> flags;
  for (const auto& [is_so, flag] :
       {std::pair(captures_.are_plain_data(), "HEDDLE_OMPSS_PLAIN_DATA"),
        std::pair(may_leave_, "HEDDLE_OMPSS_MAY_LEAVE"),
        std::pair(std::ranges::any_of(clauses_.accesses, &Access::is_reduction),
                  "HEDDLE_OMPSS_REDUCES"),
        std::pair(runs_in_creator(), "HEDDLE_OMPSS_WEAK")}) {
    if (is_so) {
      flags.emplace_back(flag);
    }
  }
  const Place at = clauses_.directive->place_of();
  const std::string place = quoted_for_c(fmt::format("{}:{}", at.file, at.line));
  const std::string name = clauses_.has("label") ? label_for(*clauses_.value("label"))
                           : body_.name.empty()  ? place
                                                 : quoted_for_c(body_.name);
  context_.sites.push_back(fmt::format(
      "{{{}, {}, {}, {{{}}}, {}, 0, 0, 0, NULL}},", name, place,
      flags.empty() ? "0" : fmt::to_string(fmt::join(flags, " | ")),
      fmt::join(body_.processors, ", "), stays_because_ ? quoted_for_c(*stays_because_) : "NULL"));
  context_.has_cuda_tasks =
      context_.has_cuda_tasks || std::ranges::count(body_.processors, "HEDDLE_CUDA") > 0;
}

std::string Task::mode_of(const Region& region) const {
  const std::string& mode = region.access->mode;
  if (!is_copied(region)) {
    return mode + " | HEDDLE_ORDERING_ONLY";
  }
  if (body_.has_device() && bases_->number_of(region) == 0) {
    return mode + " | HEDDLE_OMPSS_UNMOVED";
  }
  return region.access->role == Role::copy ? mode + " | HEDDLE_COPY_ONLY" : mode;
}

void Task::describe() {
  opening.add("struct heddle_ompss_task {};", name_);
  opening.add(captures_.before);
  opening.add("heddle_ompss_begin(&{}, &heddle_sites[{}]);", name_, number_);
  std::size_t base = 0;
  for (const Region& region : regions_) {
    if (region.access->role == Role::weak && runs_in_creator()) {
      continue;
    }
    if (const std::size_t own = bases_->number_of(region); std::exchange(base, own) != own) {
      opening.add("heddle_ompss_base(&{}, {}, {});", name_, base,
                  base != 0 ? bases_->pointer(base) : "NULL");
    }
    opening.add(body_.loop != nullptr
                    ? region.describe_for_chunk(name_, mode_of(region), body_,
                                                fmt::format("heddle_loop_{}", number_))
                    : region.describe(name_, mode_of(region)));
  }
  if (const auto priority = clauses_.value("priority")) {
    opening.add("{}.priority = (int){};", name_, enclosed(priority->text));
  }
  if (const auto condition = clauses_.value("if")) {
    opening.add("{}.is_undeferred = !{};", name_, enclosed(condition->text));
  }
  if (const auto condition = clauses_.value("final")) {
    opening.add("{}.is_final = !!{};", name_, enclosed(condition->text));
  }
  if (const auto node = clauses_.value("node")) {
    opening.add("{0}.has_node = 1, {0}.node = (int){1};", name_, enclosed(node->text));
  }
  opening.add("heddle_ompss_announce(&{});", name_);
}

/// The children are joined inside the body, while the variables that it lends them still exist.
void Task::enclose_body() {
  Code moves;
  Code stores;
  bases_->redirect(moves, stores);
  opening.add("#pragma omp task priority(0){}", captures_.as_clauses());
  opening.open();
  opening.add("HEDDLE_OMPSS_KEEP_TASK;");
  std::size_t blocks = 1;
  for (const Code& declarations : {captures_.inside, moves}) {
    if (!declarations.empty()) {
      opening.open();
      opening.add("HEDDLE_OMPSS_QUIET");
      opening.add(declarations);
      opening.add("HEDDLE_OMPSS_LOUD");
      ++blocks;
    }
  }
  const auto is_task = [&](CXCursor function) {
    return context_.function_tasks.contains(pattern_of(function));
  };
  const bool has_children =
      body_.statement != nullptr &&
      (body_.has_directives || std::ranges::any_of(body_.uses.functions, is_task));
  if ((has_children && !runs_in_creator()) || !stores.empty()) {
    closing.add("heddle_ompss_taskwait();");
  }
  closing.add(stores);
  closing.close(blocks);
}

}  // namespace heddle::directives::ompss
