#include "platform/launch.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>

#include "platform/cpus.hpp"
#include "platform/settings.hpp"

namespace heddle::platform {
namespace {

struct LocalRanks {
  const char* variable;  // The launcher gives it to the ranks, and lacks it itself.
  int own;
  int count;
};

std::string value_of(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? text : "";
}

int number_in(const char* variable) {
  int number = -1;
  return std::istringstream(value_of(variable)) >> number ? number : -1;
}

/// Slurm comes last, since mpirun may run inside one of its steps.
std::optional<LocalRanks> local_ranks() {
  const int from_slurm =
      tasks_on_node(value_of("SLURM_STEP_TASKS_PER_NODE"), number_in("SLURM_NODEID")).value_or(-1);
  for (const auto& [variable, count] :
       {std::pair("OMPI_COMM_WORLD_LOCAL_RANK", number_in("OMPI_COMM_WORLD_LOCAL_SIZE")),
        std::pair("MPI_LOCALRANKID", number_in("MPI_LOCALNRANKS")),
        std::pair("SLURM_LOCALID", from_slurm)}) {
    if (const int own = number_in(variable); own >= 0 && own < count) {
      return LocalRanks{.variable = variable, .own = own, .count = count};
    }
  }
  return std::nullopt;
}

std::ifstream file_of(pid_t process, const char* name) {
  return std::ifstream("/proc/" + std::to_string(process) + "/" + name);
}

bool has_variable(pid_t process, const std::string& variable) {
  std::ifstream environment = file_of(process, "environ");
  for (std::string entry; std::getline(environment, entry, '\0');) {
    if (entry.starts_with(variable + "=")) {
      return true;
    }
  }
  return false;
}

pid_t parent_of(pid_t process) {
  std::ifstream status = file_of(process, "status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("PPid:")) {
      return std::stoi(line.substr(5));
    }
  }
  return 0;
}

/// Scripts may stand between it and this process.
pid_t find_launcher(const LocalRanks& ranks) {
  pid_t ancestor = getppid();
  while (ancestor > 1 && has_variable(ancestor, ranks.variable)) {
    ancestor = parent_of(ancestor);
  }
  return ancestor;
}

}  // namespace

CpuShare fair_cpu_share() {
  const int alone = default_worker_count();
  const std::optional<LocalRanks> ranks = local_ranks();
  if (!ranks || ranks->count == 1) {
    return {.count = alone};
  }
  const std::vector<int> own = allowed_cpus();
  const std::vector<int> all = cpus_of_thread(find_launcher(*ranks));
  if (!std::ranges::includes(all, own)) {
    return {.count = alone};  // The launcher keeps to other CPUs, so it has chosen these.
  }
  const auto cpus = static_cast<double>(all.size());
  const auto pool = static_cast<int>(std::min(cpus, std::ceil(cpu_quota().value_or(cpus))));
  const auto before = [&](int rank) { return ((rank * pool) + ranks->count - 1) / ranks->count; };
  return {.count = std::clamp(before(ranks->own + 1) - before(ranks->own), 1, alone),
          .first = own == all ? before(ranks->own) : 0};
}

int launched_ranks() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (number_in(variable) > 0) {
      return number_in(variable);
    }
  }
  return 1;
}

int ranks_on_host() {
  const std::optional<LocalRanks> ranks = local_ranks();
  return ranks ? ranks->count : 1;
}

std::size_t node_memory() {
  const auto installed = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * getpagesize());
  const std::size_t share = installed / static_cast<std::size_t>(ranks_on_host());
  return read_settings().node_memory.value_or(share - (share / 5));
}

int launched_rank() {
  for (const char* variable : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (number_in(variable) >= 0) {
      return number_in(variable);
    }
  }
  return 0;
}

std::filesystem::path file_for_rank(const std::filesystem::path& file) {
  const int rank = launched_rank();
  if (std::error_code ignored; rank == 0 || file.empty() || is_other(file, ignored)) {
    return file;
  }
  return std::filesystem::path(file).replace_extension("rank" + std::to_string(rank) +
                                                       file.extension().native());
}

std::optional<int> tasks_on_node(std::string_view list, int node) {
  std::istringstream entries{std::string(list)};
  for (std::string entry; node >= 0 && std::getline(entries, entry, ',');) {
    int tasks = 0;
    int nodes = 1;
    std::istringstream(entry) >> tasks;
    if (const std::size_t times = entry.find("(x"); times != std::string::npos) {
      std::istringstream(entry.substr(times + 2)) >> nodes;
    }
    if (node < nodes) {
      return tasks;
    }
    node -= std::max(nodes, 0);
  }
  return std::nullopt;
}

}  // namespace heddle::platform
