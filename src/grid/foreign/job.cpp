#include "grid/foreign/job.hpp"

#include <heddle/loops.hpp>

#include "capi/errors.hpp"
#include "grid/accumulator.hpp"
#include "grid/domain.hpp"

namespace heddle::grids::foreign {
namespace {

constexpr std::size_t most_known_arrays = 256;
constexpr std::int64_t values_in_task = 1 << 16;

arrays::ListedExchange exchange_between(const arrays::RunLists& runs, const double* from,
                                        double* to) {
  const auto borrowed = [](const double* data) {
    return arrays::Bytes(arrays::Bytes(), reinterpret_cast<std::byte*>(const_cast<double*>(data)));
  };
  return {job(), runs, sizeof(double), borrowed(from), borrowed(to)};
}

}  // namespace

/// It is never destroyed, since MPI may end first.
const node_grid& job() {
  static const node_grid& whole = *new node_grid(Domain::whole_job());
  return whole;
}

void move_between(const arrays::RunLists& runs, const double* from, double* to) {
  exchange_between(runs, from, to).start().wait();
}

void Halos::exchange(double* data, int depth, const std::function<arrays::RunLists()>& runs) {
  if (!known_.contains({data, depth})) {
    if (known_.size() == most_known_arrays) {
      known_.clear();
    }
    known_.emplace(std::pair(data, depth), exchange_between(runs(), data, data));
  }
  known_.at({data, depth}).start().wait();
}

HEDDLE_FOR_FORTRAN int heddle_job_ranks(int* rank, int* ranks) {
  return capi::guarded([&] {
    *rank = job().node();
    *ranks = job().size();
  });
}

/// Collective. Adds every rank's values to the total exactly, and rounds once.
HEDDLE_FOR_FORTRAN int heddle_job_sum(double* total, const double* values, std::int64_t count) {
  return capi::guarded([&] {
    Reductions sum;
    sum.add(Use::sum, total);
    const auto add_piece = [&](std::int64_t piece) {
      const std::int64_t first = piece * values_in_task;
      std::vector<Accumulator> part = sum.fresh();
      part.front().add({values + first, values + std::min(count, first + values_in_task)});
      sum.merge(part);
    };
    const std::int64_t pieces = (count + values_in_task - 1) / values_in_task;
    pieces > 1 ? parallel_for(0, pieces, add_piece) : add_piece(0);
    sum.finish(job());
  });
}

}  // namespace heddle::grids::foreign
