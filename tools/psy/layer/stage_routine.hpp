#pragma once

#include "layer/routine.hpp"
#include "layer/stages.hpp"

namespace heddle::psy {

/// How to call a stage's routine. Its first argument is the box that it is to run, and its second
/// has the kernels' own regions.
struct StageCall {
  std::string name;
  Words regions;
  Words other_arguments;
};

/// `extents` are the caller's names for those of the arrays.
StageCall write_stage(InvokeRoutine& caller, const std::string& name, const Stage& stage,
                      const schedules::Loop& loop, const Words& extents);

/// What the caller passes for one of a kernel's parameters.
[[nodiscard]] std::string actual_for(const InvokeRoutine& caller, const KernelCall& call,
                                     std::size_t parameter);

}  // namespace heddle::psy
