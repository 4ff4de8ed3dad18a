// A program that starts and ends MPI itself. With an argument, it asks for too few threads.
#include <mpi.h>

#include <heddle/heddle.hpp>
#include <iostream>

namespace {

const heddle::task ask_rank{"ask rank",
                            heddle::cpu([](int& rank) { MPI_Comm_rank(MPI_COMM_WORLD, &rank); })};

}  // namespace

int main(int argc, char** argv) try {
  int level = 0;
  MPI_Init_thread(&argc, &argv, argc > 1 ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE, &level);
  int ranks = 1;
  MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  heddle::use_cluster();
  int last = -1;
  heddle::scope tasks;
  tasks.spawn({.node = ranks - 1}, ask_rank, heddle::out(last));
  tasks.wait();
  std::cout << last << '\n';
  MPI_Finalize();
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
