// One MPI job, from its start to its end.
#pragma once

#include <optional>
#include <string>

#include "run/children.hpp"
#include "run/resumption.hpp"

namespace heddle::flow {

struct JobFailure {
  std::string message;
  bool may_pass = true;  // Another attempt may succeed.
};

/// `launcher` is as the user gave it, or empty. The ranks' program comes last.
[[nodiscard]] Command launch_command(const std::string& launcher, int ranks);

/// The folder has its setup and its plan. No process of the job is left afterwards.
[[nodiscard]] std::optional<JobFailure> run_job(const Command& command, const Graph& graph,
                                                const Plan& plan, const Folder& folder,
                                                Children& children);

}  // namespace heddle::flow
