// The jobs of a run, which its report tells one after the other.
#pragma once

#include <vector>

#include "workflow/folder.hpp"

namespace heddle::flow {

/// Those that are over and have a copy of their journal, and then the present one.
[[nodiscard]] std::vector<workflow::JobFolder> jobs_of(const workflow::Folder& folder);

/// Copies the journal for the present job, if that has started any task, and so begins another. A
/// full disk costs only that job's part of the report.
void close_job(const workflow::Folder& folder);

}  // namespace heddle::flow
