// Cuts a `taskloop`, or a `for` outside any `parallel`, into chunks.
#include <heddle/detail/ompss.h>

#include <algorithm>

#include "openmp/entry.hpp"
#include "openmp/iterations.hpp"
#include "openmp/ompss/frame.hpp"
#include "openmp/region.hpp"

namespace heddle::openmp::ompss {
namespace {

constexpr unsigned long chunks_for_each_worker = 8;

long value_at(const heddle_ompss_loop& loop, unsigned long iteration) noexcept {
  return static_cast<long>(static_cast<unsigned long>(loop.origin) +
                           (iteration * static_cast<unsigned long>(loop.step)));
}

void cut_evenly(heddle_ompss_loop& loop, unsigned long chunks) noexcept {
  loop.grain = loop.count / chunks;
  loop.longer = loop.count % chunks;
}

/// Each thread of a team comes here, and takes its share as one chunk.
void take_share(heddle_ompss_loop& loop) noexcept {
  cut_evenly(loop, running_task->team->size());
  const unsigned long rank = running_task->rank;
  loop.next = (rank * loop.grain) + std::min(rank, loop.longer);
  loop.grain += rank < std::exchange(loop.longer, 0) ? 1 : 0;
  loop.past = loop.next + loop.grain;
}

}  // namespace

HEDDLE_ENTRY void heddle_ompss_cut(heddle_ompss_loop* loop, long first, long bound, long step,
                                   long grain, long chunks, int is_worksharing) {
  if (step == 0) {
    stop("a loop under a directive has a step of zero");
  }
  *loop = {};
  loop->origin = first;
  loop->bound = bound;
  loop->step = step;
  loop->count = Iterations::until(first, bound, static_cast<std::uint64_t>(step), step > 0).count;
  loop->past = loop->count;
  if (is_worksharing != 0 && is_team_code()) {
    take_share(*loop);
  } else if (grain > 0) {
    loop->grain = static_cast<unsigned long>(grain);
  } else if (chunks > 0) {
    cut_evenly(*loop, static_cast<unsigned long>(chunks));
  } else {
    cut_evenly(*loop, chunks_for_each_worker * static_cast<unsigned>(heddle_ompss_threads()));
  }
}

HEDDLE_ENTRY int heddle_ompss_next_chunk(heddle_ompss_loop* loop) {
  if (loop->next == loop->past) {
    return 0;
  }
  const unsigned long extra = loop->longer > 0 ? 1 : 0;
  loop->longer -= extra;
  loop->first = value_at(*loop, loop->next);
  loop->next += std::min(loop->grain + extra, loop->past - loop->next);
  loop->last = value_at(*loop, loop->next - 1);
  loop->is_last = int{loop->next == loop->count};
  loop->end = loop->is_last != 0 ? loop->bound : value_at(*loop, loop->next);
  return 1;
}

HEDDLE_ENTRY void heddle_ompss_end_worksharing() {
  heddle_ompss_taskwait();
  if (is_team_code()) {
    Member::current().barrier();
  }
}

}  // namespace heddle::openmp::ompss
