// The same work with ScaLAPACK, StarPU-MPI and plain MPI.
#include <starpu_mpi.h>

#include <array>

#include "arrays/ranks.hpp"
#include "cluster/cholesky.hpp"
#include "support/openblas.hpp"

extern "C" {
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int columns);
void Cpdtrmr2d(const char* triangle, const char* diagonal, int m, int n, const double* a, int ia,
               int ja, const int* a_description, double* b, int ib, int jb,
               const int* b_description, int context);
void pdpotrf_(const char* triangle, const int* n, double* a, const int* ia, const int* ja,
              const int* description, int* info);
}

namespace {

using bench::Arguments;
constexpr int order = bench::CholeskyProblem::order;

double seconds_on_ranks(const auto& action) { return bench::best_on_ranks(1, action); }

/// Arguments: the block's side, and "rows" or "columns" for what the ranks are dealt.
void scalapack(const Arguments& words) {
  const int side = std::stoi(words.at(0));
  const int rows = words.at(1) == "rows" ? bench::ranks() : 1;
  int context = 0;
  Cblacs_get(-1, 0, &context);
  Cblacs_gridinit(&context, "Row", rows, bench::ranks() / rows);
  const std::array whole{1, context, order, order, order, order, 0, 0, order};
  const std::array dealt{1, context, order, order, side, side, 0, 0, (order / rows) + side};
  std::vector<double> part(static_cast<std::size_t>(dealt.back()) *
                           ((order * rows / bench::ranks()) + side));
  bench::CholeskyProblem problem(bench::rank() == 0);
  double* const matrix = problem.matrix().data;
  problem.measure([&] {
    return seconds_on_ranks([&] {
      const int first = 1;
      int fault = 0;
      Cpdtrmr2d("L", "N", order, order, matrix, 1, 1, whole.data(), part.data(), 1, 1, dealt.data(),
                context);
      pdpotrf_("L", &order, part.data(), &first, &first, dealt.data(), &fault);
      Cpdtrmr2d("L", "N", order, order, part.data(), 1, 1, dealt.data(), matrix, 1, 1, whole.data(),
                context);
    });
  });
}

demo::Tile tile_in(void* buffer) {
  const auto& matrix = *static_cast<starpu_matrix_interface*>(buffer);
  return {std::bit_cast<double*>(matrix.ptr), matrix.nx, matrix.ny, matrix.ld};
}

/// It reads all its tiles but the last.
starpu_codelet codelet_for(int tiles, starpu_cpu_func_t function) {
  starpu_codelet codelet{};
  starpu_codelet_init(&codelet);
  codelet.cpu_funcs[0] = function;
  codelet.nbuffers = tiles;
  std::fill_n(codelet.modes, tiles, STARPU_R);
  codelet.modes[tiles - 1] = STARPU_RW;
  return codelet;
}

/// Each tile moves to its owner and back as early as the dependences allow.
class StarpuCholesky {
 public:
  StarpuCholesky(demo::Tile a, int side, bool deals_rows) : count_(order / side) {
    for (int j = 0; j < count_; ++j) {
      for (int i = j; i < count_; ++i) {
        const bool is_here = bench::rank() == 0;
        starpu_matrix_data_register(
            &tile(i, j), is_here ? STARPU_MAIN_RAM : -1,
            is_here ? std::bit_cast<uintptr_t>(&a(long{i} * side, long{j} * side)) : 0,
            is_here ? order : side, side, side, sizeof(double));
        starpu_mpi_data_register(tile(i, j), (j * count_) + i, 0);
        starpu_mpi_data_migrate(MPI_COMM_WORLD, tile(i, j), (deals_rows ? i : j) % bench::ranks());
      }
    }
  }

  void run() {
    for (int k = 0; k < count_; ++k) {
      add_step(k);
      for (int i = k; i < count_; ++i) {
        starpu_mpi_get_data_on_node_detached(MPI_COMM_WORLD, tile(i, k), 0, nullptr, nullptr);
      }
    }
    starpu_task_wait_for_all();
    std::erase(tiles_, nullptr);
    std::ranges::for_each(tiles_, starpu_data_unregister);
  }

 private:
  starpu_data_handle_t& tile(int i, int j) { return tiles_[(j * count_) + i]; }

  static void add(starpu_codelet& codelet, int priority, auto... modes_and_tiles) {
    starpu_mpi_task_insert(MPI_COMM_WORLD, &codelet, STARPU_PRIORITY, priority, modes_and_tiles...,
                           0);
  }

  void add_step(int k) {
    add(potrf_, 2, STARPU_RW, tile(k, k));
    for (int i = k + 1; i < count_; ++i) {
      add(trsm_, 1, STARPU_R, tile(k, k), STARPU_RW, tile(i, k));
    }
    for (int j = k + 1; j < count_; ++j) {
      const int urgency = j == k + 1 ? 1 : 0;
      add(syrk_, urgency, STARPU_R, tile(j, k), STARPU_RW, tile(j, j));
      for (int i = j + 1; i < count_; ++i) {
        add(gemm_, urgency, STARPU_R, tile(i, k), STARPU_R, tile(j, k), STARPU_RW, tile(i, j));
      }
    }
  }

  int count_;
  std::vector<starpu_data_handle_t> tiles_ =
      std::vector<starpu_data_handle_t>(static_cast<std::size_t>(count_) * count_);
  starpu_codelet potrf_ = codelet_for(1, [](void** t, void*) { demo::potrf(tile_in(t[0]), 0); });
  starpu_codelet trsm_ =
      codelet_for(2, [](void** t, void*) { demo::trsm(tile_in(t[0]), tile_in(t[1])); });
  starpu_codelet syrk_ =
      codelet_for(2, [](void** t, void*) { demo::syrk(tile_in(t[0]), tile_in(t[1])); });
  starpu_codelet gemm_ = codelet_for(
      3, [](void** t, void*) { demo::gemm(tile_in(t[0]), tile_in(t[1]), tile_in(t[2])); });
};

/// The same arguments.
void starpu(const Arguments& words) {
  bench::require(starpu_mpi_init_conf(nullptr, nullptr, 0, MPI_COMM_WORLD, nullptr) == 0,
                 "StarPU did not start");
  bench::CholeskyProblem problem(bench::rank() == 0);
  problem.measure([&] {
    starpu_mpi_barrier(MPI_COMM_WORLD);
    return bench::seconds_of([&] {
      StarpuCholesky(problem.matrix(), std::stoi(words.at(0)), words.at(1) == "rows").run();
    });
  });
  starpu_mpi_shutdown();
}

/// As in heddle.cpp. Rank 1 keeps the tile with no gaps.
void bandwidth(const Arguments& words) {
  const int side = std::stoi(words.at(0));
  const int pitch = words.size() > 1 && bench::rank() == 0 ? std::stoi(words[1]) : side;
  std::vector<double> values(static_cast<std::size_t>(side) * pitch, 1);
  MPI_Datatype tile = MPI_DATATYPE_NULL;
  MPI_Type_vector(side, side, pitch, MPI_DOUBLE, &tile);
  MPI_Type_commit(&tile);
  const double seconds = bench::best_on_ranks(20, [&] {
    for (int sender = 0; sender < 2; ++sender) {
      if (bench::rank() == sender) {
        MPI_Send(values.data(), 1, tile, 1 - sender, 0, MPI_COMM_WORLD);
      } else if (bench::rank() < 2) {
        MPI_Recv(values.data(), 1, tile, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      }
    }
  });
  bench::report_once("gb_per_second", 2e-9 * sizeof(double) * side * side / seconds);
}

}  // namespace

int main(int argc, char** argv) {
  demo::prepare_openblas(argv);
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
  const int status = bench::dispatch(
      {{"scalapack", scalapack}, {"starpu", starpu}, {"bandwidth", bandwidth}}, argc, argv);
  MPI_Finalize();
  return status;
}
