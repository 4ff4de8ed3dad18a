// The sets of CPUs that threads are bound to, and which thread gets which.
#pragma once

#include <vector>

#include "openmp/controls.hpp"

namespace heddle::openmp {

class Scanner;

using Place = std::vector<int>;  // CPUs, ascending.

/// One for each core.
std::vector<Place> default_places();

// These leave out the CPUs that the process may not use. They throw Scanner::Malformed, also if
// none is left.

/// OMP_PLACES.
std::vector<Place> parse_places(Scanner& text);
/// GOMP_CPU_AFFINITY.
std::vector<Place> parse_cpu_list(Scanner& text);

struct KmpAffinity {
  Binding binding = Binding::none;
  std::vector<Place> places;
};
KmpAffinity parse_kmp_affinity(Scanner& text);

/// A thread's place, and the run of places that its own teams may use.
struct Position {
  int place = -1;
  int first = 0;
  int count = 0;

  bool operator==(const Position&) const = default;
};

/// For member `rank` of a team of `size`, whose leader was at `leader`.
Position position_in_team(Position leader, Binding binding, int rank, int size) noexcept;

}  // namespace heddle::openmp
