#include "xmp/references.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace heddle::directives::xmp {
namespace {

/// Whether an index goes on from it, as in `a[i]` and `*(a + i)`. Any other use hands it over.
bool is_indexed(const Node& name) {
  const Node* user = name.parent;
  while (user->kind == CXCursor_UnexposedExpr || user->kind == CXCursor_ParenExpr) {
    user = user->parent;
  }
  const CXBinaryOperatorKind binary = clang_getCursorBinaryOperatorKind(user->cursor);
  return user->kind == CXCursor_ArraySubscriptExpr || binary == CXBinaryOperator_Add ||
         binary == CXBinaryOperator_Sub ||
         clang_getCursorUnaryOperatorKind(user->cursor) == CXUnaryOperator_Deref;
}

class Rewriter {
 public:
  Rewriter(const Names& names, const std::deque<Loop>& loops) : names_(names) {
    for (const Loop& loop : loops) {
      for (const Loop::Split& split : loop.splits) {
        splits_[&split.loop.statement] = {&loop, &split};
      }
    }
    for (const Array& array : names.arrays()) {
      aligned_names_.insert(array.variable.name);
    }
  }

  void rewrite(const Node& name) {
    const std::string text = name_of(name.cursor);
    if ((text.starts_with("xmp_") || text.starts_with("xmpc_")) &&
        name.referenced().kind == CXCursor_FunctionDecl) {
      check_library_call(name, text);
    }
    if (!aligned_names_.contains(text)) {
      return;
    }
    const Array* const array = names_.find_array(name.referenced());
    const bool is_kept = array == nullptr || (array->is_pointer() && !is_indexed(name));
    const Spot spot = names_.tree.spelling_of(name);
    const std::string view = is_kept ? "" : array->view(is_indexed(name) ? "origin" : "storage");
    if (views_.try_emplace({spot.file, spot.offset}, view).first->second != view) {
      fail(name, fmt::format("a macro uses '{}' both as an aligned array and in another way; write "
                             "one of them out",
                             text));
    }
    if (is_kept) {
      return;
    }
    check_use(name, *array);
    const Tokens tokens = spot.file != nullptr ? spot.file->tokens_from(spot.offset) : Tokens();
    if (tokens.empty() || tokens[0].text != text) {
      fail(name, fmt::format("the name of the aligned array '{}' must be written out, and not "
                             "pasted together or given by -D",
                             text));
    }
    spot.file->replace(span_of(tokens.first(1)), view);
    if (is_indexed(name)) {
      rewrite_subscripts(name, *array, *spot.file, tokens);
    }
  }

 private:
  [[noreturn]] void fail(const Node& at, std::string_view message) const {
    throw Fault(names_.tree.place_of(at), message);
  }

  /// C would take it for a function that some other file has.
  void check_library_call(const Node& name, std::string_view function) const {
    const CXSourceLocation declared = clang_getCursorLocation(name.referenced());
    if (names_.tree.declarations_of(name.referenced()).empty() &&
        names_.tree.use_of(declared).file != nullptr) {
      fail(name, fmt::format("'{}' is not supported; the manual lists the library's calls that are",
                             function));
    }
  }

  void check_use(const Node& name, const Array& array) const {
    const Spot use = names_.tree.use_of(clang_getCursorLocation(name.cursor));
    const Directive& ready =
        *(array.variable.is_automatic() ? array.last_directive : array.aligned_by);
    if (use.file == ready.file && use.offset < ready.begin) {
      fail(name,
           fmt::format("'{}' is used before its '{}' directive", array.variable.name, ready.name));
    }
    const Node* part = &name;
    std::size_t subscripts = 0;
    for (; subscript_on(*part) != nullptr; ++subscripts) {
      part = subscript_on(*part);
    }
    if (subscripts < array.ties.size() && part->user().kind == CXCursor_UnaryExpr) {
      fail(name, fmt::format("each node has only a part of '{}', so sizeof would mislead",
                             array.variable.name));
    }
  }

  /// The loop that keeps the position of this subscript, which is its index.
  [[nodiscard]] std::optional<std::string> share_for(const Node& name, const Array& array,
                                                     std::size_t d, Tokens subscript) const {
    const Node* const loop = name.enclosing([&](const Node& outer) {
      return subscript.size() == 1 && !subscript[0].is_preprocessors &&
             CountedLoop::index_of(outer) == subscript[0].text;
    });
    const auto found = splits_.find(loop);
    if (found == splits_.end()) {
      return std::nullopt;
    }
    const auto [directive, split] = found->second;
    const Node* const block =
        name.enclosing([](const Node& outer) { return clang_isStatement(outer.kind) != 0; });
    const bool fits =
        directive->space == array.space && split->dimension == array.ties[d].dimension &&
        split->steps_freely && split->offset == "0" && array.ties[d].offset == "0" &&
        split->loop.body.encloses(name) &&
        names_.tree.look_up(split->loop.index, {block, &name, nullptr}) == split->loop.variable;
    return fits ? std::optional(directive->share_of(*split)) : std::nullopt;
  }

  void rewrite_subscripts(const Node& name, const Array& array, SourceFile& file,
                          Tokens tokens) const {
    const std::vector<Tokens> subscripts = subscripts_at(tokens.subspan(1));
    for (std::size_t d = 0; d < array.ties.size(); ++d) {
      if (!array.has_gaps(d)) {
        continue;
      }
      if (d >= subscripts.size() || subscripts[d].empty()) {
        fail(name,
             fmt::format(
                 "'{}' is cyclic in dimension {}, so that subscript must follow its name here",
                 array.variable.name, d + 1));
      }
      const std::optional<std::string> share = share_for(name, array, d, subscripts[d]);
      const Token& opening = subscripts[d].data()[-1];
      const Token& closing = subscripts[d].data()[subscripts[d].size()];
      file.replace(
          {opening.begin, opening.end},
          share ? fmt::format("[HEDDLE_XMP_IN_RUN({}, {}, {}, (", array.variable.name, d, *share)
                : fmt::format("[HEDDLE_XMP_DEALT({}, {}, (", array.variable.name, d));
      file.replace({closing.begin, closing.end}, "))]");
    }
  }

  const Names& names_;
  std::map<const Node*, std::pair<const Loop*, const Loop::Split*>> splits_;
  std::set<std::string> aligned_names_;
  std::map<std::pair<const SourceFile*, std::size_t>, std::string>
      views_;  // By where they are written.
};

}  // namespace

void rewrite_references(const Names& names, const std::deque<Loop>& loops, Faults& faults) {
  Rewriter rewriter(names, loops);
  names.tree.root().for_each([&](const Node& node) {
    if (node.kind == CXCursor_DeclRefExpr) {
      faults.attempt([&] { rewriter.rewrite(node); });
    }
  });
}

void start_in_main(const Tree& tree) {
  const Node* const body = tree.body_of_main();
  if (body == nullptr) {
    return;
  }
  std::multimap<std::string, const Node*> calls;
  tree.root().for_each([&](const Node& node) {
    if (node.kind == CXCursor_DeclRefExpr &&
        is_one_of(name_of(node.cursor),
                  {"xmp_init", "MPI_Init", "MPI_Init_thread", "MPI_Finalize"})) {
      calls.emplace(name_of(node.cursor), &node);
    }
  });
  if (calls.contains("xmp_init")) {
    return;
  }
  body->file->insert(body->span.begin + 1, " HEDDLE_XMP_MAIN;");
  for (const auto& [name, call] : calls) {
    if (const auto [file, offset] = tree.spelling_of(*call); file != nullptr) {
      file->replace({offset, offset + name.size()}, "heddle_xmp_" + name);
    }
  }
}

}  // namespace heddle::directives::xmp
