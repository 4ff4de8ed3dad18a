// Moving a matrix between layouts, beside ScaLAPACK, and what a waiting rank costs.
#include <sys/resource.h>

#include <array>
#include <ctime>
#include <heddle/array.hpp>
#include <thread>

#include "arrays/ranks.hpp"

extern "C" {
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int columns);
void Cpdgemr2d(int m, int n, const double* a, int ia, int ja, const int* a_description, double* b,
               int ib, int jb, const int* b_description, int context);
}

namespace {

using bench::Arguments;
using Matrix = heddle::distributed_array<double, 2, heddle::order::column_major>;

/// A block-cyclic matrix, as both libraries describe it. It is given as "rows:64" or "columns:64".
struct Described {
  Described(int size, const std::string& text)
      : rows(text.starts_with("rows") ? bench::ranks() : 1),
        width(std::stoi(text.substr(text.find(':') + 1))),
        matrix({heddle::node_grid::world({rows, heddle::node_grid::any}),
                {size, size},
                {heddle::cyclic(width), heddle::cyclic(width)}}) {
    int context = 0;
    Cblacs_get(-1, 0, &context);
    Cblacs_gridinit(&context, "Row", rows, bench::ranks() / rows);
    const int pitch = std::max(static_cast<int>(matrix.held(0).size()), 1);
    description = {1, context, size, size, width, width, 0, 0, pitch};
  }

  int rows;
  int width;
  Matrix matrix;
  std::array<int, 9> description{};
};

double peak_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

/// Arguments: the size, and the two layouts.
void move_matrix(const Arguments& words, const auto& move) {
  const int size = std::stoi(words.at(0));
  Described from(size, words.at(1));
  Described to(size, words.at(2));
  const auto value = [size](long i, long j) { return static_cast<double>(i + (j * size)); };
  heddle::for_each_owned(from.matrix, [&](long i, long j) { from.matrix(i, j) = value(i, j); });
  std::ranges::fill(to.matrix.local(), -1);
  const double before = peak_bytes();
  const double seconds = bench::best_on_ranks(size > 1000 ? 5 : 200, [&] { move(size, from, to); });
  const auto is_wrong = [&](long i, long j) { return to.matrix(i, j) != value(i, j) ? 1L : 0L; };
  bench::require(heddle::reduce_owned(to.matrix, 0L, is_wrong, std::plus{}) == 0, "an element");
  bench::report_once("ms", 1e3 * seconds);
  bench::report_once("more_bytes", peak_bytes() - before);
}

void with_arrays(const Arguments& words) {
  move_matrix(words, [](int /*size*/, const Described& from, Described& to) {
    heddle::redistribute(from.matrix, to.matrix);
  });
}

void with_scalapack(const Arguments& words) {
  move_matrix(words, [](int size, const Described& from, Described& to) {
    Cpdgemr2d(size, size, from.matrix.local().data(), 1, 1, from.description.data(),
              to.matrix.local().data(), 1, 1, to.description.data(), from.description[1]);
  });
}

/// Rank 0 waits at a barrier for the others, which sleep.
void waiting(const Arguments& /*words*/) {
  const heddle::node_grid grid = heddle::node_grid::world();
  grid.barrier();
  const std::clock_t before = std::clock();
  const double seconds = bench::seconds_of([&] {
    std::this_thread::sleep_for(std::chrono::seconds(grid.node() == 0 ? 0 : 2));
    grid.barrier();
  });
  bench::report_once("share",
                     static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / seconds);
}

}  // namespace

int main(int argc, char** argv) {
  return bench::dispatch_on_ranks(
      {{"arrays", with_arrays}, {"scalapack", with_scalapack}, {"waiting", waiting}}, argc, argv);
}
