// The same sweeps as jacobi_xmp.c, by hand. The side is a multiple of the number of ranks.
#include "jacobi.h"

/// A rank's slices of the field, and a copy with one more at each end.
struct block {
  int n, dimensions, slices, first;
  int below, above;
  long slice;
  double* u;
  double* old;
};

static void exchange(const struct block* own) {
  const int count = (int)own->slice;
  MPI_Request requests[4];
  MPI_Irecv(own->old - count, count, MPI_DOUBLE, own->below, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(own->old + (own->slices * own->slice), count, MPI_DOUBLE, own->above, 0, MPI_COMM_WORLD,
            &requests[1]);
  MPI_Isend(own->old, count, MPI_DOUBLE, own->below, 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(own->old + ((own->slices - 1) * own->slice), count, MPI_DOUBLE, own->above, 0,
            MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void average_row(int dimensions, long n, double* restrict u, const double* restrict old) {
  if (dimensions == 2) {
#pragma omp simd
    for (long x = 1; x < n - 1; ++x) {
      u[x] = 0.25 * (old[x - 1] + old[x + 1] + old[x - n] + old[x + n]);
    }
    return;
  }
#pragma omp simd
  for (long x = 1; x < n - 1; ++x) {
    u[x] = 0.125 * (old[x - 1] + old[x + 1] + old[x - n] + old[x + n] + old[x - (n * n)] +
                    old[x + (n * n)] + (2 * old[x]));
  }
}

static void sweep(const struct block* own) {
  const long n = own->n;
  const long rim = own->dimensions == 3 ? n : 0;
#pragma omp simd
  for (long at = 0; at < own->slices * own->slice; ++at) {
    own->old[at] = own->u[at];
  }
  exchange(own);
  for (long s = own->below == MPI_PROC_NULL; s < own->slices - (own->above == MPI_PROC_NULL); ++s) {
    for (long row = (s * own->slice) + rim; row < ((s + 1) * own->slice) - rim; row += n) {
      average_row(own->dimensions, n, own->u + row, own->old + row);
    }
  }
}

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  if (argc != 4) {
    return 2;
  }
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int n = argument(argv, 2);
  struct block own = {.n = n,
                      .dimensions = argument(argv, 1),
                      .slices = n / ranks,
                      .first = rank * (n / ranks),
                      .below = rank > 0 ? rank - 1 : MPI_PROC_NULL,
                      .above = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL};
  own.slice = own.dimensions == 3 ? (long)n * n : n;
  const long count = own.slices * own.slice;
  own.u = calloc((size_t)count, sizeof(double));
  const long stagger = 136;  // The two copies do not start alike within a page.
  double* const with_halos = calloc((size_t)(stagger + count + (2 * own.slice)), sizeof(double));
  own.old = with_halos + stagger + own.slice;
  for (long at = 0; at < count; ++at) {
    const int slice = own.first + (int)(at / own.slice);
    own.u[at] = own.dimensions == 3 ? start_value(slice, (int)(at / n % n), (int)(at % n))
                                    : start_value(0, slice, (int)(at % n));
  }
  double best = 1e9;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const double start = now_on_all();
    for (int left = argument(argv, 3); left > 0; --left) {
      sweep(&own);
    }
    best = shorter(best, start);
  }
  double sum = 0;
  for (long at = 0; at < count; ++at) {
    sum += own.u[at];
  }
  report(best, argument(argv, 3), sum);
  free(own.u);
  free(with_halos);
  MPI_Finalize();
}
