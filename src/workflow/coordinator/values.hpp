#pragma once

#include <functional>
#include <set>
#include <unordered_map>
#include <vector>

#include "workflow/coordinator/pool.hpp"
#include "workflow/folder.hpp"
#include "workflow/orders.hpp"

namespace heddle::workflow {

/// Where the values that are not scalars are: in the memory of the gang that wrote them, in a file,
/// or both. Each is freed once its last reader has finished and no checkpoint wants it.
class Values {
 public:
  struct Home {
    Index shape = none;        // None for a user's type.
    std::vector<int> holders;  // Empty unless it is in memory.
    bool is_in_file = false;
    bool is_recorded = false;  // The journal names its file.
    bool is_written = false;
    bool is_wanted = false;  // By a checkpoint.
  };

  using Dropper = std::function<void(Index value, const std::vector<int>& holders)>;

  Values(const Setup& setup, const Plan& plan, Folder folder, Dropper drop);

  [[nodiscard]] Home& home(Index value) { return homes_.at(value); }
  [[nodiscard]] Nearness nearness(Index task) const;
  [[nodiscard]] fs::path file_of(Index value) const;
  [[nodiscard]] std::size_t budget() const noexcept { return budget_; }

  // These two fill in the halves of an operand, for a task that is about to start.
  void fetch(Index value, const Parameter& parameter, const std::vector<int>& gang, Operand& out);
  void place(Index value, const Parameter& parameter, const std::vector<int>& gang, Operand& out);

  void finish_reading(Index value);
  void free_if_unused(Index value);

  /// Results, and what a task that has not started reads, unless it is on the disk for good.
  std::set<Index> unsaved;
  /// Files that the journal names, and that only a return to an earlier checkpoint would need.
  std::vector<Index> obsolete;

 private:
  [[nodiscard]] std::size_t share_of(Index shape) const;
  void leave_memory(Home& home);

  const Setup& setup_;
  const Plan& plan_;
  const Folder folder_;
  const Dropper drop_;
  const std::size_t budget_;
  std::vector<Index> readers_left_;
  std::vector<Index> readers_to_start_;
  std::unordered_map<Index, Home> homes_;
  std::vector<std::size_t> held_;  // By rank.
};

}  // namespace heddle::workflow
