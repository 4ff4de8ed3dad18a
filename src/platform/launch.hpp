// What an MPI launcher says of the ranks on this host. It needs no MPI, so it also serves programs
// that start MPI themselves, or never.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace heddle::platform {

/// This process's part of the CPUs that it may use.
struct CpuShare {
  int count = 1;
  int first = 0;  // The ranks before it have so many of the same CPUs.
};

/// All of them, unless mpirun, mpiexec or srun has put other ranks on them too.
CpuShare fair_cpu_share();

/// How many ranks a launcher has started, in all and on this host. Without one, both are 1.
int launched_ranks();
int ranks_on_host();
/// Zero without a launcher.
int launched_rank();

/// The most that this rank may hold of others' data. Throws `heddle::error` for a bad setting.
std::size_t node_memory();

/// Where this rank writes what rank 0 would write to `file`: "run.trace" becomes "run.rank3.trace".
/// A device such as /dev/null stays as it is.
std::filesystem::path file_for_rank(const std::filesystem::path& file);

/// The entry for one node of a list such as Slurm's "4(x3),2".
std::optional<int> tasks_on_node(std::string_view list, int node);

}  // namespace heddle::platform
