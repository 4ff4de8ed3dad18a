// Parts of the nodes, and a runtime that starts on other communicators. It needs 4 ranks.
#include <malloc.h>

#include "serial.h"

#ifdef _XCALABLEMP

#pragma xmp nodes all[*]
#pragma xmp template t[1000000]
#pragma xmp distribute t[block] onto all
static double large[1000000];
#pragma xmp align large[i] with t[i]

static void parts(void) {
#pragma xmp nodes p(2, 2)
#pragma xmp nodes column(2) = p( :, *)
#pragma xmp nodes odd[2] = all[1 : 2 : 2]
  const int own = xmpc_node_num();
  int sum = own, value = own, count = 0;
#pragma xmp reduction(+ : sum) on column
  CHECK(sum == (own < 2 ? 1 : 5));
#pragma xmp bcast(value) from p(2, 2) on p(2, :)
  CHECK(value == (own % 2 == 1 ? 3 : own));
#pragma xmp barrier on odd
#pragma xmp tasks
  {
#pragma xmp task on odd
    {
#pragma xmp nodes here[*] = *
#pragma xmp nodes whole[4] = **
#pragma xmp template few[5]
#pragma xmp distribute few[cyclic] onto here
      int size = 0;
      MPI_Comm_size(xmp_get_mpi_comm(), &size);
      CHECK(size == 2 && xmp_num_nodes() == 2 && xmp_node_num() == (own + 1) / 2 &&
            xmp_all_node_num() == own + 1);
#pragma xmp loop on few[i] reduction(+ : count)
      for (int i = 0; i < 5; ++i)
        count += own;
    }
#pragma xmp task on all(1 : 3 : 2)
    {
      count = 10;
#pragma xmp reduction(+ : count)
    }
  }
  CHECK(count == (own % 2 == 1 ? 9 : 20) && xmp_num_nodes() == 4);
}

static size_t allocated(void) { return mallinfo2().uordblks + mallinfo2().hblkhd; }

/// Each start gives fresh arrays, of which a node stores only its part.
static void run_on(MPI_Comm communicator, int ranks) {
  const size_t before = allocated();
  xmp_init(communicator);
  const size_t for_mpi = 4000000;  // Half of the whole. MPICH takes more than Open MPI.
  CHECK(allocated() - before < (sizeof(double) * 1000000 / (size_t)ranks) + for_mpi);
  double sum = 0;
#pragma xmp loop on t[i] reduction(+ : sum)
  for (int i = 0; i < 1000000; ++i)
    sum += ++large[i];
  CHECK(sum == 1000000 && xmp_all_num_nodes() == ranks && xmp_get_mpi_comm() == communicator);
  CHECK(xmp_wtime() > 0 && xmp_wtick() > 0);
  if (ranks == 4) {
    parts();
  }
  xmp_finalize();
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Comm some;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, rank == 2, -rank, &some);
  run_on(some, rank == 2 ? 1 : 3);
  run_on(MPI_COMM_WORLD, 4);
  MPI_Finalize();
  return rank == 0 && puts("subsets") < 0;
}

#else

int main(void) { puts("subsets"); }

#endif
