#pragma once

#include <deque>
#include <set>

#include "xmp/loops.hpp"

namespace heddle::directives::xmp {

class LoopWriter {
 public:
  /// `all` is in the order of the source.
  LoopWriter(const Names& names, const std::deque<Loop>& all) : names_(names), all_(all) {}

  /// After the references in it are rewritten. Throws Fault.
  void write(const Loop& loop);
  /// After all of them are written.
  void mark_independent_loops();

 private:
  [[nodiscard]] std::string nodes_for(const Loop& loop, const Reduction* reduction) const;
  [[nodiscard]] Code start_of(const Loop& loop) const;
  void write_split(const Loop& loop, const Loop::Split& split);
  void write_margin(const Loop& loop);
  [[nodiscard]] std::string thread_clauses(const Loop& loop, const Loop::Split& split) const;
  void mark_if_independent(const Node& statement);

  const Names& names_;
  const std::deque<Loop>& all_;
  std::set<const Node*> split_;
  std::set<const Node*> unfit_for_vectors_;
};

}  // namespace heddle::directives::xmp
