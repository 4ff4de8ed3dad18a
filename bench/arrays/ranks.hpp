// The harness for programs that run on several ranks.
#pragma once

#include <mpi.h>

#include "harness.hpp"

namespace bench {

inline int rank() {
  int own = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &own);
  return own;
}

inline int ranks() {
  int count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

inline void report_once(const std::string& name, double value) {
  if (rank() == 0) {
    report(name, value);
  }
}

/// A run ends when the last rank has.
double best_on_ranks(int repeats, const auto& action) {
  return best_of(repeats, [&] {
    MPI_Barrier(MPI_COMM_WORLD);
    return seconds_of([&] {
      action();
      MPI_Barrier(MPI_COMM_WORLD);
    });
  });
}

inline int dispatch_on_ranks(const Workloads& workloads, int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = dispatch(workloads, argc, argv);
  MPI_Finalize();
  return status;
}

}  // namespace bench
