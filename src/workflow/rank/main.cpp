// The program that each rank of a workflow runs. Its arguments are the run's folder and the
// attempt.
#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <heddle/error.hpp>

#include "files/lock.hpp"
#include "platform/errors.hpp"
#include "sched/roster.hpp"
#include "workflow/archive.hpp"
#include "workflow/rank/rank.hpp"
#include "workflow/rank/recording.hpp"

namespace heddle::workflow {
namespace {

/// The libraries of components would each start a thread for every core of the host.
void limit_threads() {
  setenv("OMP_NUM_THREADS", std::to_string(sched::planned_workers()).c_str(), 0);
}

/// A component's own search path does not hold for its libraries, which would bring the system's
/// OpenMP runtime, and so a second pool. These files claim its names first, as for `heddle run`.
void load_openmp(const fs::path& folder) {
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (file.filename().native().starts_with("heddle-") &&
        dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr) {
      throw error(dlerror());
    }
  }
}

void start_mpi(int wanted_ranks) {
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level);
  if (level < MPI_THREAD_MULTIPLE) {
    throw error("workflows need an MPI that has MPI_THREAD_MULTIPLE");
  }
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks != wanted_ranks) {
    throw error(
        fmt::format("the launcher started a job of {} where --ranks is {}; it must suit "
                    "the MPI that Heddle was built with",
                    ranks, wanted_ranks));
  }
}

void run(const Folder& folder, std::string_view attempt, Warden& warden) {
  const files::FileLock lock(folder.ranks_lock());
  lock.share();
  const auto setup =
      unpacked<Setup>(std::as_bytes(std::span<const char>(files::read_whole(folder.setup()))));
  if (setup.attempt != attempt) {
    throw error("another run has taken over " + folder.root.native());
  }
  limit_threads();
  load_openmp(setup.openmp_folder);
  start_mpi(setup.ranks);
  if (!setup.job_folder.empty()) {
    start_recording({setup.job_folder});
  }
  Rank rank(setup, folder, warden);
  rank.serve();
  MPI_Finalize();
  warden.dismiss();
}

}  // namespace
}  // namespace heddle::workflow

int main(int argc, char** argv) {
  if (argc != 3) {
    heddle::platform::fatal("only `heddle flow run` starts this program");
  }
  heddle::workflow::Warden warden;
  try {
    heddle::workflow::run({argv[1]}, argv[2], warden);
  } catch (const std::exception& fault) {
    warden.fail(heddle::platform::cause_of(fault));
  }
}
