#include "workflow/rank/recording.hpp"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <heddle/array/node_grid.hpp>
#include <heddle/settings.hpp>

#include "files/draft.hpp"
#include "platform/cpus.hpp"
#include "sched/observation.hpp"
#include "sched/roster.hpp"

namespace heddle::workflow {
namespace {

constinit bool is_recording = false;  // A trace that only HEDDLE_TRACE asks for has no calls.

/// The ranks of a host may have the same CPUs, or each its own. Only the first counts them.
int cores_of_host() {
  cpu_set_t cpus{};
  sched_getaffinity(0, sizeof cpus, &cpus);
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  MPI_Allreduce(MPI_IN_PLACE, &cpus, sizeof cpus, MPI_BYTE, MPI_BOR, host);
  int place = 0;
  MPI_Comm_rank(host, &place);
  MPI_Comm_free(&host);
  const double all = CPU_COUNT(&cpus);
  const double usable = std::min(all, std::ceil(platform::cpu_quota().value_or(all)));
  return place == 0 ? static_cast<int>(usable) : 0;
}

}  // namespace

void start_recording(const JobFolder& job) {
  const node_grid ranks(MPI_COMM_WORLD);
  const int cores = ranks.reduce(cores_of_host(), std::plus{});
  if (ranks.node() == 0) {
    files::write_whole(job.cores(), std::to_string(cores));
  }
  configure("HEDDLE_TRACE", job.trace(ranks.node()).native());
  sched::join_pool_for_teams();  // So this thread is worker 0, and has a stream.
  is_recording = true;
}

RecordedCall::RecordedCall(Digest task) noexcept {
  if (is_recording) {
    sched::trace(sched::Event::start, task);
  }
}

RecordedCall::~RecordedCall() {
  if (is_recording) {
    sched::trace(sched::Event::end);
  }
}

}  // namespace heddle::workflow
