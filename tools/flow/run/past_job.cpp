#include "run/past_job.hpp"

#include <algorithm>
#include <fstream>

namespace heddle::flow {

PastJob::PastJob(const workflow::JobFolder& folder, const std::filesystem::path& journal_file) {
  workflow::JournalReader reader(journal_file);
  const workflow::Journal& journal = reader.catch_up();
  for (const auto& [rank, file] : folder.traces()) {
    add_rank(rank).read(file, journal);
  }
  list_tasks(journal);
  std::ifstream(folder.cores()) >> cores;
  cores = cores > 0 ? cores : workers();
}

RankTrace& PastJob::add_rank(int rank) {
  const auto number = static_cast<std::size_t>(rank);
  ranks.resize(std::max(ranks.size(), number + 1));
  return ranks[number];
}

void PastJob::list_tasks(const workflow::Journal& journal) {
  for (const auto& [identity, start] : journal.starts) {
    const auto end = journal.ends.find(identity);
    length = std::max(length, end != journal.ends.end() ? end->second.time : start.time);
    for (const int rank : start.ranks) {
      const Nanoseconds last_seen = add_rank(rank).last_time;
      length = end != journal.ends.end() ? length : std::max(length, last_seen);
    }
  }
  for (const auto& [identity, start] : journal.starts) {
    Task task{identity, start.ranks, start.time, length, length - start.time};
    if (const auto end = journal.ends.find(identity); end != journal.ends.end()) {
      task.report = end->second.time;
      task.computing = end->second.computing;
    }
    tasks.push_back(std::move(task));
  }
  std::ranges::sort(tasks, {}, [](const Task& one) { return std::pair(one.order, one.identity); });
}

PastJob::Span PastJob::call_of(const Task& task, int rank) const {
  const RankTrace::Call call = ranks[static_cast<std::size_t>(rank)]
                                   .call_of(task.identity)
                                   .value_or(RankTrace::Call{task.report - task.computing});
  const auto within_task = [&](Nanoseconds time) {
    return std::max(task.order, std::min(time, task.report));
  };
  return {within_task(call.start), within_task(call.end.value_or(task.report))};
}

std::size_t PastJob::workers() const {
  std::size_t total = 0;
  for (const RankTrace& rank : ranks) {
    total += rank.workers;
  }
  return total;
}

}  // namespace heddle::flow
