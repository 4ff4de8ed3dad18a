// How a rank speaks to the launcher: by lines on the job's standard error, which reach it through
// any MPI launcher, and also when the disk is full.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "workflow/plan.hpp"

namespace heddle::workflow {

struct Note {
  enum class Gravity : std::uint8_t {
    warning,
    crash,  // Another attempt may succeed.
    error,
  };

  /// The launcher may have put something before it.
  [[nodiscard]] static std::optional<Note> found_in(std::string_view line);
  void send(int descriptor) const;

  Gravity gravity = Gravity::warning;
  Index task = none;
  int member = 0;  // Of the task's gang.
  std::string text;
};

}  // namespace heddle::workflow
