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

/// What a kernel gets of a field or a scalar.
[[nodiscard]] std::string actual_for(const std::string& datum, const Parameter& parameter);

}  // namespace heddle::psy
