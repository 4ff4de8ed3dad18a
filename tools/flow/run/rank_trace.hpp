#pragma once

#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "run/trace_writer.hpp"
#include "workflow/journal.hpp"

namespace heddle::flow {

/// What one rank has recorded in one job, with times from that job's start. A rank that was killed
/// lacks the end, and one that was not recording lacks it all.
class RankTrace {
 public:
  /// The time in a component's own function.
  struct Call {
    Nanoseconds start = 0;
    std::optional<Nanoseconds> end{};
  };

  /// Warns of a file that cannot be read, and leaves it out. The trace then stays in memory.
  void read(const std::filesystem::path& file, const workflow::Journal& journal);

  [[nodiscard]] std::optional<Call> call_of(workflow::Digest task) const;

  std::size_t workers = 1;
  std::set<std::uint64_t> worker_numbers{0};  // The coordinator's thread may leave a gap.
  Nanoseconds offset = 0;                     // From the events' own times to the job's.
  Nanoseconds last_time = 0;

  std::optional<report::Cursor> process;
  std::optional<report::Cursor> main_thread;
  std::vector<report::Cursor> other_threads;

 private:
  void read_streams(const workflow::Journal& journal);
  void read_process(report::Cursor events);
  void find_calls(report::Cursor events, const workflow::Journal& journal);
  void set_clock(const workflow::Journal& journal);

  std::vector<std::byte> bytes_;
  std::unordered_map<workflow::Digest, Call> calls_;  // With the events' own times.
};

}  // namespace heddle::flow
