// What goes between the coordinator and the ranks.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "workflow/plan.hpp"

namespace heddle::workflow {

/// Where one argument comes from, and where it goes.
struct Operand {
  static auto fields(auto& self) {
    return std::tie(self.scalar, self.source_file, self.source, self.source_shape, self.holders,
                    self.is_in_place, self.kept_as, self.target_file, self.is_recorded);
  }

  std::string scalar;

  std::string source_file;
  Index source = none;  // Or else this value, which is in memory.
  Index source_shape = none;
  std::vector<int> holders;
  bool is_in_place = false;  // The holders are the gang, and use the value's own memory.

  Index kept_as = none;
  std::string target_file;
  bool is_recorded = false;  // The journal needs that file's digest.
};

/// It goes to the gang, and to the holders of its operands.
struct Order {
  enum class Verb : std::uint8_t {
    compute,
    save,  // Puts its one operand on the disk for good.
    drop,  // Frees `subject`.
    stop,
  };

  static auto fields(auto& self) {
    return std::tie(self.verb, self.subject, self.routine, self.label, self.seed, self.gang,
                    self.is_gang_kept, self.operands);
  }

  Verb verb = Verb::stop;
  Index subject = none;  // A task, or a value.
  Index routine = none;
  std::string label{};
  Digest seed = 0;
  std::vector<int> gang{};
  bool is_gang_kept = true;  // Its communicator is, that is.
  std::vector<Operand> operands{};
};

/// Each member of the gang sends one. Only the first's has results.
struct Report {
  static auto fields(auto& self) {
    return std::tie(self.rank, self.computing, self.scalars, self.digests, self.failure);
  }

  int rank = 0;
  std::int64_t computing = 0;  // In nanoseconds.
  std::vector<std::string> scalars{};
  std::vector<Digest> digests{};
  std::string failure{};  // Of a save. A task's ends the job.
};

}  // namespace heddle::workflow
