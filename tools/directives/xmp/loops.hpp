// The `loop` directive.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "counted_loop.hpp"
#include "xmp/reductions.hpp"

namespace heddle::directives::xmp {

/// What one directive says.
struct Loop {
  /// A `for` that is shared out along one dimension.
  struct Split {
    CountedLoop loop;
    std::size_t dimension;
    std::string offset;
    bool is_outermost = false;
    bool steps_freely = false;  // No OpenMP directive needs its step to stay as it is written.
  };

  /// Throws Fault.
  Loop(const Names& names, const Directive& its_directive, std::size_t its_number);

  /// Whether a node that reaches this inner loop runs all of it, so that it can stay as written.
  [[nodiscard]] bool is_whole(const Split& split) const;
  [[nodiscard]] std::string owned_by(const Split& split) const;
  [[nodiscard]] std::string share_of(const Split& split) const;

  const Directive& directive;
  const std::size_t number;
  const Node& statement;
  Item on{};
  const Space* space = nullptr;
  std::vector<std::optional<std::string>> fixed{};  // By dimension: a subscript that picks nodes.
  std::deque<Split> splits{};
  std::vector<Reduction> reductions{};
  std::optional<Item> expansion{};  // `expand` or `margin`.
  std::optional<Item> awaited{};
  bool has_threads = false;
  std::vector<Item> thread_clauses{};

 private:
  void read_clauses(const Names& names, Items& items);
  void find_splits(const Names& names, const std::optional<Item>& listed);
  void add_splits(const Names& names, const Node& node, const std::vector<std::string>& indices,
                  bool is_outermost);
  [[nodiscard]] bool is_stale_index(const Names& names, std::string_view subscript) const;
};

/// Where code may go before a statement: ahead of the pragmas that belong to it.
[[nodiscard]] std::size_t start_with_pragmas(const Node& statement);
[[nodiscard]] bool has_openmp_pragma(const Node& statement);

}  // namespace heddle::directives::xmp
