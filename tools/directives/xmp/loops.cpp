#include "xmp/loops.hpp"

#include <algorithm>

#include "xmp/indices.hpp"

namespace heddle::directives::xmp {
namespace {

/// The OpenMP directives and the probes of `loop` that stand right before it, the nearest first.
std::vector<Tokens> pragmas_before(const Node& statement) {
  std::vector<Tokens> lines;
  const SourceFile& file = *statement.file;
  for (Tokens before = file.tokens_in({0, statement.span.begin});
       !before.empty() && before.back().is_preprocessors;) {
    const auto start =
        std::ranges::find(before.rbegin(), before.rend(), true, &Token::starts_line).base() - 1;
    const Tokens line(start, before.end());
    const auto probe =
        std::ranges::lower_bound(file.directives, line[0].begin, {}, &Directive::begin);
    const bool is_probe = probe != file.directives.end() && probe->begin == line[0].begin;
    const bool is_for_loop =
        line.size() > 3 && line[1].text == "pragma" &&
        (is_probe ? probe->name == "loop"
                  : line[2].text != "omp" || !is_one_of(line[3].text, {"barrier", "flush"}));
    if (!is_for_loop) {
      break;
    }
    lines.push_back(line);
    before = Tokens(before.begin(), start);
  }
  return lines;
}

bool is_probe_of_loop(Tokens line) { return line[2].text == "GCC" && line[3].text == "error"; }

std::vector<std::string> indices_in(const Node& statement) {
  std::vector<std::string> all;
  statement.for_each([&](const Node& node) {
    if (std::string index = CountedLoop::index_of(node); !index.empty()) {
      all.push_back(std::move(index));
    }
  });
  return all;
}

/// The loops inside that another directive shares out are not this one's to guess.
std::vector<std::string> guess_indices(const Node& node, bool is_first) {
  const std::vector<Tokens> pragmas =
      node.kind == CXCursor_ForStmt ? pragmas_before(node) : std::vector<Tokens>();
  if (!is_first && std::ranges::any_of(pragmas, is_probe_of_loop)) {
    return {};
  }
  std::vector<std::string> all{CountedLoop::index_of(node)};
  for (const Node* child : node.children) {
    std::ranges::copy(guess_indices(*child, false), std::back_inserter(all));
  }
  std::erase(all, "");
  return all;
}

}  // namespace

std::size_t start_with_pragmas(const Node& statement) {
  const std::vector<Tokens> lines = pragmas_before(statement);
  return lines.empty() ? statement.span.begin : lines.back().front().begin;
}

bool has_openmp_pragma(const Node& statement) {
  return !std::ranges::all_of(pragmas_before(statement), is_probe_of_loop);
}

Loop::Loop(const Names& names, const Directive& its_directive, std::size_t its_number)
    : directive(its_directive),
      number(its_number),
      statement(names.tree.statement_after(directive)) {
  if (statement.kind != CXCursor_ForStmt) {
    directive.fail({}, "'loop' must be followed by a `for` loop");
  }
  Items items(directive);
  const std::optional<Item> indices = items.take_list();
  on = items.require_after("on");
  space = &names.space(directive, on.word);
  if (on.subscripts.size() != space->rank) {
    directive.fail(on.text, fmt::format("'{}' has {} dimensions, and not {}", on.word, space->rank,
                                        on.subscripts.size()));
  }
  read_clauses(names, items);
  find_splits(names, indices);
}

void Loop::read_clauses(const Names& names, Items& items) {
  while (!items.is_at_end()) {
    std::optional<Item> clause;
    const auto takes = [&](std::initializer_list<std::string_view> words) {
      return std::ranges::any_of(
          words, [&](std::string_view word) { return (clause = items.take(word)).has_value(); });
    };
    if (takes({"reduction"})) {
      std::ranges::copy(
          Reduction::in(names, directive, clause->is_round ? clause->inside : clause->text),
          std::back_inserter(reductions));
    } else if (takes({"threads"})) {
      has_threads = true;
      if (!clause->subscripts.empty()) {
        directive.fail(clause->inside, "'threads' takes no arguments; add num_threads(n) after it");
      }
    } else if (has_threads && takes({"private", "firstprivate", "lastprivate", "shared",
                                     "num_threads", "schedule", "if"})) {
      thread_clauses.push_back(*clause);
    } else if (!expansion && takes({"expand", "margin"})) {
      expansion = clause;
    } else if (!awaited && takes({"peel_and_wait"}) && !clause->subscripts.empty()) {
      awaited = clause;
    } else if (clause) {
      directive.fail(clause->text, "'peel_and_wait' needs the number of an asynchronous operation");
    } else if (!items.take(",")) {
      items.require_end();
    }
  }
}

/// A loop's index says nothing outside that loop, and a node owns the index of a shared loop
/// around.
bool Loop::is_stale_index(const Names& names, std::string_view subscript) const {
  const Node* const around = statement.enclosing(
      [&](const Node& outer) { return CountedLoop::index_of(outer) == subscript; });
  const Node* const variable = names.tree.look_up(subscript, names.tree.position_of(directive));
  if (around != nullptr || enclosed(subscript) != subscript) {
    return false;
  }
  if (std::ranges::count(indices_in(statement), subscript) > 0) {
    return true;
  }
  return variable != nullptr && !Variable(variable->cursor).is_parameter() &&
         variable->parent->parent != nullptr && variable->children.empty() &&
         std::ranges::count(indices_in(*variable->parent->parent), subscript) > 0;
}

void Loop::find_splits(const Names& names, const std::optional<Item>& listed) {
  std::vector<std::string> indices =
      listed ? std::vector<std::string>() : guess_indices(statement, true);
  for (const Subscript& index : listed ? listed->subscripts : std::vector<Subscript>()) {
    indices.emplace_back(index.text);
  }
  add_splits(names, statement, indices, true);
  for (const Subscript& index : listed ? listed->subscripts : std::vector<Subscript>()) {
    if (std::ranges::none_of(splits,
                             [&](const Split& split) { return split.loop.index == index.text; })) {
      directive.fail(index.text, fmt::format("'{0}' must be the index of a loop here, and a "
                                             "subscript after 'on' must be like {0} or {0}+1",
                                             index.text));
    }
  }
  if (splits.empty()) {
    directive.fail(on.text, "no subscript here is the index of a loop that follows");
  }
  for (const Subscript& subscript : on.in_c_order()) {
    const bool is_split = std::ranges::count(splits, fixed.size(), &Split::dimension) > 0;
    const bool picks = !is_split && !subscript.is_star() && !is_stale_index(names, subscript.text);
    fixed.push_back(picks ? std::optional(names.subscript(directive, subscript, on.is_round))
                          : std::nullopt);
  }
}

void Loop::add_splits(const Names& names, const Node& node, const std::vector<std::string>& indices,
                      bool is_outermost) {
  const std::string index = CountedLoop::index_of(node);
  if (&node == &statement && index.empty()) {
    static_cast<void>(CountedLoop(names.tree, node));  // It says what is wrong.
  }
  const std::vector<Subscript> subscripts = on.in_c_order();
  const auto uses_index = [&](const Subscript& one) {
    return !one.is_range() && offset_from(index, one.text);
  };
  const auto subscript = std::ranges::count(indices, index) > 0
                             ? std::ranges::find_if(subscripts, uses_index)
                             : subscripts.end();
  if (subscript != subscripts.end()) {
    if (std::ranges::count_if(subscripts, uses_index) > 1) {
      directive.fail(on.text, fmt::format("'{}' may be in only one subscript", index));
    }
    std::string offset = *offset_from(index, subscript->text);
    offset = offset == "0" ? offset : names.as_long(directive, offset);
    splits.push_back({CountedLoop(names.tree, node),
                      static_cast<std::size_t>(subscript - subscripts.begin()),
                      space->is_nodes && on.is_round ? offset + " - 1" : offset, is_outermost,
                      !(has_threads && is_outermost) && !has_openmp_pragma(node)});
  }
  for (const Node* child : node.children) {
    add_splits(names, *child, indices, is_outermost && subscript == subscripts.end());
  }
}

bool Loop::is_whole(const Split& split) const {
  return !split.is_outermost && !expansion && split.dimension < space->formats.size() &&
         space->formats[split.dimension] == "*";
}

std::string Loop::owned_by(const Split& split) const {
  return fmt::format("heddle_owned_{}_{}", number, split.loop.index);
}

std::string Loop::share_of(const Split& split) const {
  return fmt::format("heddle_share_{}_{}", number, split.loop.index);
}

}  // namespace heddle::directives::xmp
