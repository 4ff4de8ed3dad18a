#include "xmp/loop_writer.hpp"

#include <algorithm>

#include "xmp/declarations.hpp"
#include "xmp/independence.hpp"

namespace heddle::directives::xmp {
namespace {

using Split = Loop::Split;

std::vector<const Directive*> directives_inside(const Node& statement) {
  std::vector<const Directive*> inside;
  const std::deque<Directive>& all = statement.file->directives;
  for (auto next = std::ranges::upper_bound(all, statement.span.begin, {}, &Directive::begin);
       next != all.end() && next->begin < statement.span.end; ++next) {
    if (next->is_active) {
      inside.push_back(&*next);
    }
  }
  return inside;
}

bool is_listed(const Loop& loop, std::string_view name) {
  const auto lists_it = [&](const Item& clause) {
    return clause.word.find("private") != std::string_view::npos || clause.word == "shared"
               ? mentions(clause.inside, name)
               : false;
  };
  return std::ranges::any_of(loop.thread_clauses, lists_it) ||
         std::ranges::count(loop.reductions, name, &Reduction::variable) > 0;
}

/// The other nodes would wait for this one for ever.
void refuse_jumps_past_reduction(const Node& loop) {
  std::set<std::string> labels;
  loop.for_each([&](const Node& node) {
    if (node.kind == CXCursor_LabelStmt) {
      labels.insert(name_of(node.cursor));
    }
  });
  loop.for_each([&](const Node& node) {
    if (node.kind == CXCursor_ReturnStmt ||
        (node.kind == CXCursor_GotoStmt && !labels.contains(name_of(node.referenced())))) {
      throw Fault(node.place(), "this would skip the loop's reduction; leave the loop by `break`");
    }
  });
}

}  // namespace

/// A dimension that only an inner loop or task splits also counts, unless that loop reduces too.
std::string LoopWriter::nodes_for(const Loop& loop, const Reduction* reduction) const {
  std::vector<std::string> subscripts;
  subscripts.reserve(loop.fixed.size());
  for (const std::optional<std::string>& fixed : loop.fixed) {
    subscripts.push_back(fixed.value_or(std::string(own_index)));
  }
  const auto spread_along = [&](std::size_t dimension) {
    subscripts[dimension] = loop.fixed[dimension].value_or(std::string(whole_range));
  };
  for (std::size_t at = loop.number;
       at < all_.size() && loop.statement.encloses(all_[at].statement) && reduction != nullptr;
       ++at) {
    const Loop& inner = all_[at];
    if (&inner != &loop &&
        std::ranges::count(inner.reductions, reduction->variable, &Reduction::variable) > 0) {
      continue;
    }
    for (std::size_t d = 0; d < subscripts.size(); ++d) {
      if (inner.space != loop.space || std::ranges::count(inner.splits, d, &Split::dimension) > 0) {
        spread_along(d);
      }
    }
  }
  if (reduction != nullptr &&
      std::ranges::count(directives_inside(loop.statement), "task", &Directive::name) > 0) {
    for (std::size_t d = 0; d < subscripts.size(); ++d) {
      spread_along(d);
    }
  }
  return names_.reference(loop.directive, loop.on, subscripts);
}

Code LoopWriter::start_of(const Loop& loop) const {
  Code code;
  code.open();
  code.add("HEDDLE_XMP_HERE;");
  if (loop.awaited) {  // Waiting first gives the same result as peeling.
    code.add("heddle_xmp_wait_async({});",
             names_.as_long(loop.directive, loop.awaited->subscripts[0].text));
  }
  if (loop.expansion && loop.expansion->subscripts.size() != loop.space->rank) {
    loop.directive.fail(loop.expansion->text,
                        fmt::format("expected {} widths, one for each dimension of '{}'",
                                    loop.space->rank, loop.space->name));
  }
  std::set<std::string> declared;
  for (const Split& split : loop.splits) {
    if (loop.is_whole(split) || !declared.insert(split.loop.index).second) {
      continue;
    }
    code.add("struct heddle_xmp_owned {} = heddle_xmp_own({}, {}, {});", loop.owned_by(split),
             loop.space->handle(), split.dimension, split.offset);
    if (loop.expansion) {
      const Subscript& width =
          loop.expansion->subscripts[loop.on.is_round ? loop.space->rank - 1 - split.dimension
                                                      : split.dimension];
      if (loop.space->is_cyclic(split.dimension) || width.is_star() ||
          width.text.starts_with('/')) {
        loop.directive.fail(width.text,
                            "only plain widths of a dimension in blocks are supported here");
      }
      code.add("heddle_xmp_expand(&{}, (struct heddle_xmp_width){});", loop.owned_by(split),
               width_of(names_, loop.directive, width));
    }
  }
  for (const Reduction& reduction : loop.reductions) {
    code.add(reduction.reset(nodes_for(loop, &reduction)));
  }
  const bool picks_nodes =
      std::ranges::any_of(loop.fixed, [](const auto& fixed) { return fixed.has_value(); });
  code.add("{}{{", picks_nodes
                       ? fmt::format("if (heddle_xmp_is_among({})) ", nodes_for(loop, nullptr))
                       : "");
  return code;
}

/// The indices of loops are private. Any other scalar that the body assigns needs a clause.
std::string LoopWriter::thread_clauses(const Loop& loop, const Split& split) const {
  std::string text;
  for (const Item& clause : loop.thread_clauses) {
    text += fmt::format(" {}", clause.text);
  }
  for (const Reduction& reduction : loop.reductions) {
    if (!reduction.location.empty() ||
        names_.find_array(reduction.variable, names_.tree.position_of(loop.directive)) != nullptr) {
      loop.directive.fail(reduction.variable,
                          "'threads' cannot reduce an aligned array, or find a location");
    }
    text += fmt::format(" reduction({}: {})", reduction.sign, reduction.variable);
  }
  std::set<std::string> indices;
  split.loop.body.for_each([&](const Node& node) { indices.insert(CountedLoop::index_of(node)); });
  std::set<std::string> privates;
  split.loop.body.for_each([&](const Node& node) {
    const auto declarations = node.kind == CXCursor_DeclRefExpr && node.is_assigned()
                                  ? names_.tree.declarations_of(node.referenced())
                                  : std::span<const Node* const>();
    const std::string name = declarations.empty() ? "" : name_of(node.cursor);
    if (name.empty() || split.loop.body.encloses(*declarations.front()) || is_listed(loop, name)) {
      return;
    }
    if (!indices.contains(name)) {
      throw Fault(
          names_.tree.place_of(node),
          fmt::format("every thread would assign the same '{0}'; declare it inside the loop, or "
                      "add private({0}), shared({0}) or a reduction after 'threads'",
                      name));
    }
    privates.insert(name);
  });
  for (const Directive* inner : directives_inside(split.loop.statement)) {
    if (inner->name != "loop" || mentions(inner->text, "reduction")) {
      inner->fail({}, "a loop with 'threads' may hold no directive but 'loop', with no reduction");
    }
  }
  return privates.empty() ? text : fmt::format("{} private({})", text, fmt::join(privates, ", "));
}

void LoopWriter::write_split(const Loop& loop, const Split& split) {
  const CountedLoop& counted = split.loop;
  SourceFile& file = *counted.statement.file;
  if (!split_.insert(&counted.statement).second) {
    loop.directive.fail({}, fmt::format("an outer directive already shares out this loop over '{}'",
                                        counted.index));
  }
  if (loop.is_whole(split)) {
    return;
  }
  const std::string share = loop.share_of(split);
  const bool is_cyclic = loop.space->is_cyclic(split.dimension);
  Code start;
  start.open();
  start.add("struct heddle_xmp_loop {} = heddle_xmp_share(&{}, {}, {}, {});", share,
            loop.owned_by(split), counted.first(), counted.bound(), counted.step());
  if (is_cyclic && split.steps_freely) {
    start.add("{0}.first = heddle_xmp_seek(&{0}, {0}.first);", share);
    counted.set_next_value(fmt::format("heddle_xmp_next(&{}, (long){})", share, counted.index));
  } else if (is_cyclic) {
    file.insert(counted.header_end, fmt::format(" if (!heddle_xmp_owns(&{}, (long){})) {{}} else",
                                                loop.owned_by(split), counted.index));
  }
  if (loop.has_threads && split.is_outermost) {
    if (has_openmp_pragma(counted.statement)) {
      loop.directive.fail({}, "a loop with 'threads' cannot have a pragma of its own as well");
    }
    const bool is_simd =
        !is_cyclic && !loop.expansion && independence_of(counted, names_) == Independence::complete;
    start.add("#pragma omp parallel for{}{}", is_simd ? " simd" : "", thread_clauses(loop, split));
  }
  if (is_cyclic || loop.expansion || !split.steps_freely) {
    unfit_for_vectors_.insert(&counted.statement);
  }
  counted.set_range(share + ".first", share + ".end");
  const std::size_t at = start_with_pragmas(counted.statement);
  file.replace({at, at}, start, counted.statement.place());
  file.close(end_of_statement(counted.statement), Code{{"}"}});
}

/// Only the iterations that the expansion has added.
void LoopWriter::write_margin(const Loop& loop) {
  for (const Split& split : loop.splits) {
    const auto is_inner = [&](const Split& other) {
      return &other != &split && split.loop.statement.encloses(other.loop.statement);
    };
    std::vector<std::string> tests;
    for (const Split& outer : loop.splits) {
      if (outer.loop.statement.encloses(split.loop.statement)) {
        tests.push_back(
            fmt::format("heddle_xmp_owns(&{}, (long){})", loop.owned_by(outer), outer.loop.index));
      }
    }
    if (std::ranges::none_of(loop.splits, is_inner)) {
      loop.statement.file->insert(split.loop.header_end,
                                  fmt::format(" if ({}) {{}} else", fmt::join(tests, " && ")));
    }
  }
}

void LoopWriter::mark_if_independent(const Node& statement) {
  if (statement.kind != CXCursor_ForStmt || !unfit_for_vectors_.insert(&statement).second ||
      has_openmp_pragma(statement) || !directives_inside(statement).empty()) {
    return;
  }
  try {
    const Independence found = independence_of(CountedLoop(names_.tree, statement), names_);
    if (found != Independence::unknown) {
      const Code mark{
          {found == Independence::complete ? "HEDDLE_XMP_SIMD" : "HEDDLE_XMP_INDEPENDENT"}};
      statement.file->replace({statement.span.begin, statement.span.begin}, mark,
                              statement.place());
    }
  } catch (const Fault&) {  // NOLINT(bugprone-empty-catch): any other sort of loop stays as it is.
  }
}

void LoopWriter::write(const Loop& loop) {
  if (!loop.reductions.empty()) {
    refuse_jumps_past_reduction(loop.statement);
  }
  SourceFile& file = *loop.statement.file;
  const std::size_t at = std::min(start_with_pragmas(loop.statement), loop.directive.begin);
  file.replace({at, at}, start_of(loop), loop.directive.place_of());
  file.replace(loop.directive, {});
  Code end;
  end.close();
  for (const Reduction& reduction : loop.reductions) {
    end.add("HEDDLE_XMP_HERE;");
    end.add(reduction.reduce(nodes_for(loop, &reduction), loop.splits.front().loop.goes_up));
  }
  end.close();
  file.close(end_of_statement(loop.statement), end, loop.directive.place_of());
  for (const Split& split : loop.splits) {
    write_split(loop, split);
  }
  if (loop.expansion && loop.expansion->word == "margin") {
    write_margin(loop);
  }
}

void LoopWriter::mark_independent_loops() {
  for (const Loop& loop : all_) {
    loop.statement.for_each([&](const Node& node) { mark_if_independent(node); });
  }
}

}  // namespace heddle::directives::xmp
