#pragma once

#include <deque>

#include "run/rank_trace.hpp"
#include "workflow/folder.hpp"

namespace heddle::flow {

/// What a job's journal and its ranks' traces tell of it. Times are from its start.
class PastJob {
 public:
  struct Task {
    workflow::Digest identity = 0;
    std::vector<int> gang{};
    Nanoseconds order = 0;
    Nanoseconds report = 0;  // Or the job's end.
    Nanoseconds computing = 0;
  };

  struct Span {
    Nanoseconds start;
    Nanoseconds end;
  };

  PastJob(const workflow::JobFolder& folder, const std::filesystem::path& journal_file);

  /// When that member of the gang was in the component. The journal serves if its trace does not.
  [[nodiscard]] Span call_of(const Task& task, int rank) const;
  [[nodiscard]] std::size_t workers() const;

  std::vector<Task> tasks;  // As they were ordered.
  std::deque<RankTrace> ranks;
  std::size_t cores = 0;
  Nanoseconds length = 0;

 private:
  RankTrace& add_rank(int rank);
  void list_tasks(const workflow::Journal& journal);
};

}  // namespace heddle::flow
