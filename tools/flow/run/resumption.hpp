#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "run/lineage.hpp"
#include "workflow/folder.hpp"
#include "workflow/journal.hpp"

namespace heddle::flow {

using workflow::Folder;
using workflow::Journal;

/// What is left to do, given what a journal says.
///
/// A task runs if it has not finished as it now stands, or if a value of its that is needed is not
/// saved. Whatever read its values then runs too, since they may differ this time. So the tasks
/// that stay finished are always a state that some run could have reached.
class Resumption {
 public:
  using Components = std::map<std::string, Journal::Component>;

  Resumption(const Graph& graph, const Lineage& lineage, const Components& components,
             const Journal& journal, const Folder& folder);

  [[nodiscard]] std::size_t tasks_left() const noexcept { return left_.size(); }
  /// A line for each task that had begun, and must run again.
  [[nodiscard]] std::vector<std::string> explanations() const;
  [[nodiscard]] Plan plan() const;
  /// These keep only what that plan needs.
  void rewrite_journal(const Plan& plan) const;
  void remove_other_files(const Plan& plan) const;

 private:
  enum class Cause : std::uint8_t {
    finished,
    is_new,
    was_running,
    component,
    arguments,
    lost,
    damaged,
    follows
  };

  struct Reason {
    Cause cause = Cause::finished;
    Index value = none;
  };

  [[nodiscard]] Cause own_cause(Index task) const;
  void schedule(Index task, Reason reason);
  void require(Index value);
  [[nodiscard]] std::string explain(Reason reason) const;

  const Graph& graph_;
  const Lineage& lineage_;
  const Components& components_;
  const Journal& journal_;
  const Folder& folder_;
  std::vector<Reason> reasons_;  // By task.
  std::vector<Index> left_;
  std::vector<bool> is_verified_;  // By value.
};

}  // namespace heddle::flow
