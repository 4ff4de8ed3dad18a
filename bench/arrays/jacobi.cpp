// Jacobi sweeps on two or more ranks, with distributed arrays and with hand-written MPI.
// Arguments: the cells on a side, the sweeps, and "rows" or "columns", which is what is split.
#include <mpi.h>

#include <heddle/array.hpp>
#include <numeric>
#include <utility>

#include "arrays/ranks.hpp"

namespace {

using bench::Arguments;

struct Problem {
  explicit Problem(const Arguments& words)
      : size(std::stoi(words.at(0))),
        steps(std::stoi(words.at(1))),
        splits_rows(words.at(2) == "rows") {}

  int size;
  int steps;
  bool splits_rows;
};

double start_value(long i, long j) { return static_cast<double>(((i * 7) + (j * 13)) % 17); }

/// `sweeps` does all the steps once.
void report_sweeps(const Problem& problem, const auto& sweeps, const auto& own_sum) {
  const double seconds = bench::best_on_ranks(5, sweeps);
  double sum = own_sum();
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  bench::report_once("us", 1e6 * seconds / problem.steps);
  bench::report_once("sum", sum);
}

void with_arrays(const Arguments& words) {
  const Problem problem(words);
  const heddle::distribution split = heddle::block();
  const heddle::layout cells(heddle::node_grid::world(), {problem.size, problem.size},
                             {problem.splits_rows ? split : heddle::whole(),
                              problem.splits_rows ? heddle::whole() : split});
  heddle::distributed_array<double, 2> from(cells, {heddle::halo(1), heddle::halo(1)});
  heddle::distributed_array<double, 2> to(cells, {heddle::halo(1), heddle::halo(1)});
  heddle::for_each_owned(from, [&](long i, long j) { from(i, j) = start_value(i, j); });
  const auto sweeps = [&] {
    for (int step = 0; step < problem.steps; ++step) {
      heddle::for_each_owned(
          to, {}, from.start_halo_exchange(), [u = from.view(), v = to.view()](long i, long j) {
            v(i, j) = 0.25 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1));
          });
      std::swap(from, to);
    }
  };
  report_sweeps(problem, sweeps, [&] {
    const double sum = heddle::reduce_owned(from, 0.0, std::cref(from), std::plus{});
    return bench::rank() == 0 ? sum : 0;
  });
}

/// One rank's block, with a rim of one cell. The size is a multiple of the number of ranks.
class ByHand {
 public:
  explicit ByHand(const Problem& problem)
      : splits_rows_(problem.splits_rows),
        rows_(splits_rows_ ? problem.size / bench::ranks() : problem.size),
        columns_(splits_rows_ ? problem.size : problem.size / bench::ranks()),
        pitch_(columns_ + 2),
        both_(static_cast<std::size_t>((2 * pages()) + stagger)),
        packed_(static_cast<std::size_t>(4 * rows_)) {
    const long first = bench::rank() * (splits_rows_ ? rows_ : columns_);
    for (long i = 0; i < rows_; ++i) {
      for (long j = 0; j < columns_; ++j) {
        *cell(i, j) = splits_rows_ ? start_value(first + i, j) : start_value(i, first + j);
      }
    }
  }

  /// Without overlap, the whole block is one loop nest. Either may be the faster.
  void sweep(bool overlaps) {
    const long inset_rows = overlaps && splits_rows_ ? 1 : 0;
    const long inset_columns = overlaps && !splits_rows_ ? 1 : 0;
    start_exchange();
    if (!overlaps) {
      end_exchange();
    }
    average(inset_rows, rows_ - inset_rows, inset_columns, columns_ - inset_columns);
    if (overlaps) {
      end_exchange();
      average(0, splits_rows_ ? 1 : rows_, 0, splits_rows_ ? columns_ : 1);
      average(splits_rows_ ? rows_ - 1 : 0, rows_, splits_rows_ ? 0 : columns_ - 1, columns_);
    }
    std::swap(from_, to_);
  }

  double sum() {
    double total = 0;
    for (long i = 0; i < rows_; ++i) {
      total = std::accumulate(cell(i, 0), cell(i, columns_), total);
    }
    return total;
  }

 private:
  static constexpr long stagger = 136;  // The two copies do not start alike within a page.

  /// The cells of one copy, rounded up to whole pages.
  [[nodiscard]] long pages() const { return (((rows_ + 2) * pitch_) + 511) / 512 * 512; }
  double* cell(long i, long j) { return from_ + ((i + 1) * pitch_) + j + 1; }
  double* packed(int side, bool is_incoming) {
    return packed_.data() + (((2 * side) + (is_incoming ? 1 : 0)) * rows_);
  }
  static int neighbour(int side) {
    const int rank = bench::rank() + (side == 0 ? -1 : 1);
    return rank >= 0 && rank < bench::ranks() ? rank : MPI_PROC_NULL;
  }

  void start_exchange() {
    const auto count = static_cast<int>(splits_rows_ ? columns_ : rows_);
    for (int side = 0; side < 2; ++side) {
      const int peer = neighbour(side);
      double* in = splits_rows_ ? cell(side == 0 ? -1 : rows_, 0) : packed(side, true);
      double* out = splits_rows_ ? cell(side * (rows_ - 1), 0) : packed(side, false);
      MPI_Irecv(in, count, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests_[side]);
      for (long i = 0; i < rows_ && !splits_rows_ && peer != MPI_PROC_NULL; ++i) {
        out[i] = *cell(i, side * (columns_ - 1));
      }
      MPI_Isend(out, count, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests_[2 + side]);
    }
  }

  void end_exchange() {
    MPI_Waitall(4, requests_, MPI_STATUSES_IGNORE);
    for (int side = 0; side < 2 && !splits_rows_; ++side) {
      for (long i = 0, count = neighbour(side) != MPI_PROC_NULL ? rows_ : 0; i < count; ++i) {
        *cell(i, side == 0 ? -1 : columns_) = packed(side, true)[i];
      }
    }
  }

  void average(long first_row, long last_row, long first_column, long last_column) {
    const long pitch = pitch_;
    for (long i = first_row; i < last_row; ++i) {
      const double* u = cell(i, 0);
      double* v = to_ + (u - from_);
#pragma omp simd
      for (long j = first_column; j < last_column; ++j) {
        v[j] = 0.25 * (u[j - pitch] + u[j + pitch] + u[j - 1] + u[j + 1]);
      }
    }
  }

  bool splits_rows_;
  long rows_;
  long columns_;
  long pitch_;
  std::vector<double> both_;
  double* from_ = both_.data();
  double* to_ = from_ + pages() + stagger;
  std::vector<double> packed_;
  MPI_Request requests_[4]{};
};

void by_hand(const Arguments& words, bool overlaps) {
  const Problem problem(words);
  ByHand block(problem);
  const auto sweeps = [&] {
    for (int step = 0; step < problem.steps; ++step) {
      block.sweep(overlaps);
    }
  };
  report_sweeps(problem, sweeps, [&] { return block.sum(); });
}

}  // namespace

int main(int argc, char** argv) {
  return bench::dispatch_on_ranks(
      {{"arrays", with_arrays},
       {"blocking", [](const Arguments& words) { by_hand(words, false); }},
       {"overlapping", [](const Arguments& words) { by_hand(words, true); }}},
      argc, argv);
}
