// A recorded run as input for the simulator.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "policy/simulator.hpp"
#include "run.hpp"

namespace heddle::report {

struct Prediction {
  std::size_t workers = 1;
  double seconds = 0;
};

/// Over one worker.
inline double speedup_of(const Run& run, const Prediction& point) noexcept {
  return point.seconds > 0 ? seconds(run.work) / point.seconds : 1;
}

/// With no devices: for each power of two while more workers help, and for the counts in `wanted`.
std::vector<Prediction> scaling_curve(const Run& run, std::vector<std::size_t> wanted);

/// The run's named tasks.
std::vector<std::string> kernels_of(const Run& run);

/// For a machine with speeds for those kernels. `run` must have kept its accesses. Throws
/// `heddle::error` if it is too large.
policy::Workload workload_of(const Run& run, policy::SimulatedMachine& machine);

}  // namespace heddle::report
