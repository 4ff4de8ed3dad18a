// What the two Jacobi programs share. Their arguments are "2" or "3" dimensions, a side, and
// sweeps.
#ifndef JACOBI_H
#define JACOBI_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { repeats = 5 };

static inline int argument(char** argv, int position) {
  return (int)strtol(argv[position], NULL, 10);
}

static inline double start_value(int z, int y, int x) {
  return ((z * 3) + (y * 7) + (x * 13)) % 17;
}

static inline double now_on_all(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Wtime();
}

static inline double shorter(double best, double start) {
  const double seconds = now_on_all() - start;
  return seconds < best ? seconds : best;
}

static inline void report(double seconds, int sweeps, double own_sum) {
  int rank = 0;
  double sum = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Allreduce(&own_sum, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) {
    printf("us %.9g\nsum %.15g\n", 1e6 * seconds / sweeps, sum);
  }
}

#endif
