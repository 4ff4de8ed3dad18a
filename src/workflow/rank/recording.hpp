// A rank's own trace, which the launcher weaves into the run's report.
#pragma once

#include "workflow/folder.hpp"

namespace heddle::workflow {

/// Collective. The main thread calls it, before anything could start the pool.
void start_recording(const JobFolder& job);

/// To the trace, the calling thread runs the task of this identity for as long as this lives.
class RecordedCall {
 public:
  explicit RecordedCall(Digest task) noexcept;
  ~RecordedCall();
  RecordedCall(const RecordedCall&) = delete;
  RecordedCall& operator=(const RecordedCall&) = delete;
};

}  // namespace heddle::workflow
