// What a kernel's subroutine does with its arguments, through the procedures that it calls.
#pragma once

#include "fortran/modules.hpp"
#include "kernels/kernel.hpp"

namespace heddle::psy {

/// A piece of the source, as a message quotes it.
struct Sighting {
  std::string place;
  std::string text;
};

struct Touches {
  struct Read {
    Reach least_covering;
    long west, east, south, north;  // The offsets of its ends, which may have either sign.
    Sighting where;
  };

  std::vector<Read> neighbours;
  int first_write = 0;  // These two count statements. One in a loop may come after any.
  int last_use = 0;
  std::optional<Sighting> read;  // Of a value that this run may not have written.
  std::optional<Sighting> write;
  std::optional<Sighting> increment;
  bool is_set = false;         // Whether every run has assigned it by now.
  bool is_used_first = false;  // Whether a read or an increment comes before every write.
};

struct Findings {
  std::vector<Touches> parameters;
  // Each has the first reason, in words.
  std::optional<Sighting> unknown;
  std::optional<Sighting> effect;
  bool is_transcendental = false;
  int calls = 0;  // Of procedures that are not intrinsic.
};

[[nodiscard]] Findings examine_body(const Kernel& kernel, Modules& modules);

}  // namespace heddle::psy
