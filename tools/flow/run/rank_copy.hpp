// Copies a rank's trace into that of the whole run.
#pragma once

#include <set>

#include "run/rank_trace.hpp"

namespace heddle::flow {

/// What makes one process's numbers and times differ from all the others'.
struct Renumbering {
  /// Adds the rank's sites and devices to the writer. `job_start` is a time in the whole run.
  Renumbering(TraceWriter& writer, const RankTrace& from, std::uint64_t its_rank,
              Nanoseconds job_start);

  [[nodiscard]] trace::Row fields_of(const report::Cursor& event) const;

  std::uint64_t rank;
  Nanoseconds time;
  std::uint64_t handle;
  std::uint64_t site;
  std::uint64_t device;
  std::set<std::uint64_t> workers;  // Each gets its position here.
};

/// One thread's events, a stretch at a time. None goes past `latest`.
class ThreadCopy {
 public:
  ThreadCopy(report::Cursor from, const Renumbering& added, TraceStream& to)
      : from_(std::move(from)), added_(added), to_(to) {}

  /// These two leave out the events that mark the call itself.
  void copy_until_call(workflow::Digest task, Nanoseconds latest);
  void copy_call(Nanoseconds latest);

  /// For any thread but the main one.
  void copy_all(Nanoseconds earliest, Nanoseconds latest);

 private:
  void copy_event(Nanoseconds earliest, Nanoseconds latest);
  void note_open_work(const trace::Row& fields);
  void end_open_work(Nanoseconds time);

  report::Cursor from_;
  const Renumbering& added_;
  TraceStream& to_;

  // What would go on into the later jobs, if the stream broke off here.
  bool is_in_pool_ = false;
  std::size_t depth_ = 0;
  std::set<std::uint64_t> scopes_;
  std::set<std::uint64_t> launches_;
  std::set<std::uint64_t> transfers_;
};

}  // namespace heddle::flow
